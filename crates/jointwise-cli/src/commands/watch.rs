//! `jointwise view --watch`.
//!
//! There is no server. A small script beside the page tells of the latest build and of any error,
//! and the page runs it a few times a second.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jointwise_assets::write_whole;

use super::output::tell;
use super::page::{build, open_browser, report};
use crate::args::View;
use crate::problem::{Problem, Result, Source};
use crate::view::html;

/// Asking works on every file system, and sees a file that an editor replaces or has yet to write.
const POLL: Duration = Duration::from_millis(100);

/// Runs until it is interrupted, unless the first write fails.
pub fn run(args: &View, source: &mut Source) -> Result<()> {
    let script = args.output.with_extension("watch.js");
    let mut watch = Watch { args, script, build: None, stamps: Stamps::default() };
    watch.rebuild(source)?;
    if args.open {
        open_browser(&args.output, source);
    }
    tell(&format!("Watching {} and its files. Ctrl-C stops.", args.input.file.display()));
    loop {
        watch.stamps.wait_for_change();
        if let Err(problem) = watch.rebuild(source) {
            tell(&source.error(&problem, true));
        }
    }
}

struct Watch<'a> {
    args: &'a View,
    script: PathBuf,
    /// Of the page that was last written.
    build: Option<String>,
    stamps: Stamps,
}

impl Watch<'_> {
    /// Bad input is shown over the last good page. Only a failed write is an error.
    fn rebuild(&mut self, source: &mut Source) -> Result<()> {
        let mut files = self.args.input.files();
        // Before the read, so that a change during the build is seen.
        self.stamps.add(&files.inputs);
        let built = build(self.args, &mut files, source);
        self.stamps.add(&files.inputs);
        let error = built.as_ref().err().map(|problem| source.error(problem, false));
        match built {
            Ok(packed) => {
                self.stamps.0.retain(|path, _| files.inputs.contains(path));
                self.write_page(&packed, &files.inputs)?;
                report(&self.args.output)?;
            }
            Err(problem) => self.show_failure(problem, source, &files.inputs)?,
        }
        let status = html::status(self.build.as_deref().unwrap_or_default(), error.as_deref());
        write_whole(&self.script, &files.inputs, |out| out.write_all(status.as_bytes()))?;
        if error.is_some() {
            self.stamps.add_folders_of(&files.inputs);
        }
        Ok(())
    }

    fn show_failure(
        &mut self,
        problem: Problem,
        source: &Source,
        inputs: &[PathBuf],
    ) -> Result<()> {
        if self.build.is_none() {
            // A scene that does not load has not named its files, and the output may be one.
            if self.args.output.exists() && !html::is_page(&self.args.output) {
                return Err(problem);
            }
            self.write_page(&[], inputs)?;
        }
        tell(&source.error(&problem, true));
        Ok(())
    }

    fn write_page(&mut self, packed: &[u8], inputs: &[PathBuf]) -> Result<()> {
        let script = self.script.file_name().unwrap_or_default().as_encoded_bytes();
        write_whole(&self.args.output, inputs, |out| html::write(out, packed, Some(script)))?;
        self.build = Some(html::build_of(packed));
        Ok(())
    }
}

/// When a file was changed and how long it is, if it exists.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default, PartialEq)]
struct Stamps(BTreeMap<PathBuf, Stamp>);

impl Stamps {
    fn add(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.0.entry(path.clone()).or_insert_with(|| stamp(path));
        }
    }

    /// A model that failed for want of a file has not named it, but its folder shows it arrive.
    /// The page may be in that folder too, so they are stamped anew after it is written.
    fn add_folders_of(&mut self, paths: &[PathBuf]) {
        let models = paths.iter().filter(|path| path.extension().is_some_and(|end| end == "gltf"));
        for folder in models.filter_map(|path| Some(path.parent()?.join("."))) {
            self.0.insert(folder.clone(), stamp(&folder));
        }
    }

    /// Returns once the files have changed and then stood still, so that none is half written.
    fn wait_for_change(&mut self) {
        let mut has_changed = false;
        loop {
            std::thread::sleep(POLL);
            let now = Self(self.0.keys().map(|path| (path.clone(), stamp(path))).collect());
            if now == *self && has_changed {
                return;
            }
            has_changed |= now != *self;
            *self = now;
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
