//! The page around the data. No text of the user's is written as markup: it is all inside the
//! packed data, or percent-encoded, or in a file of its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::Path;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use jointwise_assets::plumbing::OutputKind;
use serde_json::json;

const TEMPLATE: &str = include_str!("../../viewer/page.html");
pub const PAGE: OutputKind =
    OutputKind { name: "a web page", extensions: &["html", "htm"], magic: b"<!doctype html>" };
pub const STATUS: OutputKind =
    OutputKind { name: "a script", extensions: &["js"], magic: b"dispatchEvent" };

const STYLE: &str = include_str!("../../viewer/page.css");

macro_rules! modules {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../viewer/src/", $name, ".js")))),*]
    };
}

const MODULES: &[(&str, &str)] = modules!(
    "bodies" "camera" "characters" "clock" "curves" "dom" "extents" "format" "gl" "goals"
    "inspector" "joints" "keys" "main" "marks" "math" "meshes" "overlays" "plots" "pointer"
    "renderer" "series" "shaders" "skeleton" "sketch" "solids" "stage" "states" "surface" "take"
    "timeline" "tree" "viewer" "watch"
);

/// Writes a page that shows `packed`, or no scene if that is empty. With the file name of a
/// [`status`] script beside it, the page follows that.
pub fn write(out: &mut dyn Write, packed: &[u8], watched: Option<&[u8]>) -> io::Result<()> {
    let (start, rest) = TEMPLATE.split_once("<!-- head -->").expect("the template has a head");
    let (body, end) = rest.split_once("<!-- data -->").expect("the template has a place for data");
    // The browser itself holds the page to making no request. Files on disk have no origin, so
    // `'self'` does not name them.
    let beside = if watched.is_some() { " 'self' file:" } else { "" };
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; \
         script-src 'unsafe-inline' data:{beside}"
    );
    write!(out, "{start}<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\" />")?;
    write!(out, "\n<style>\n{STYLE}</style>{body}<script id=\"data\" type=\"text/plain\"")?;
    if let Some(script) = watched {
        let script: String = script.iter().map(|byte| format!("%{byte:02X}")).collect();
        write!(out, " data-watch=\"{script}\" data-build=\"{}\"", build_of(packed))?;
    }
    writeln!(out, ">{}</script>", Base64Display::new(packed, &BASE64_STANDARD))?;
    writeln!(out, "<script type=\"importmap\">{}</script>", import_map())?;
    write!(out, "<script type=\"module\">import \"viewer/main.js\";</script>{end}")
}

/// Each module is a `data:` address. Nothing is relative to those, so they go by bare names.
fn import_map() -> serde_json::Value {
    let imports = MODULES.iter().map(|(name, source)| {
        let source = source.replace(" from \"./", " from \"viewer/");
        let source = format!("{source}//# sourceURL=viewer/{name}.js\n");
        let encoded = Base64Display::new(source.as_bytes(), &BASE64_STANDARD);
        (format!("viewer/{name}.js"), json!(format!("data:text/javascript;base64,{encoded}")))
    });
    json!({ "imports": imports.collect::<serde_json::Map<_, _>>() })
}

/// What tells one build of a page from another.
pub fn build_of(packed: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    packed.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The script that tells a watching page of the latest build, and of an error since.
pub fn status(build: &str, error: Option<&str>) -> String {
    let detail = json!({ "build": build, "error": error });
    format!("dispatchEvent(new CustomEvent(\"jointwise\", {{ detail: {detail} }}));\n")
}

/// Whether `path` holds a page that [`write`] wrote.
pub fn is_page(path: &Path) -> bool {
    let mut start = [0; 64];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && TEMPLATE.as_bytes().starts_with(&start)
}
