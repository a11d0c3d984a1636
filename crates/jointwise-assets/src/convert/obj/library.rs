//! The `.mtl` files of an OBJ. Trouble with them is a warning: the shape is whole without.

use std::collections::HashMap;
use std::path::PathBuf;

use super::material::Entry;
use crate::convert::images::Images;
use crate::convert::words::Words;
use crate::folder::Folder;
use crate::{Error, Material, Result, decode_text, limits};

/// More material libraries than any exporter writes.
const LIBRARIES: usize = 64;

/// About how many times its size a library takes at most.
const GROWTH: u64 = 40;

pub(super) struct Library<'a> {
    folder: &'a mut Folder,
    images: Images,
    entries: HashMap<String, Entry>,
    /// By name, and by whether their maps were wanted.
    made: HashMap<(String, bool), Material>,
    /// Whether some file was read, and none has failed. Otherwise no lost name is news.
    is_whole: bool,
}

impl<'a> Library<'a> {
    /// Reads the files that each of `lines` names. `stem` is the model's own name.
    pub fn read(lines: &[Words<'_>], stem: &str, folder: &'a mut Folder) -> Self {
        let mut library = Self {
            folder,
            images: Images::default(),
            entries: HashMap::new(),
            made: HashMap::new(),
            is_whole: !lines.is_empty(),
        };
        for line in lines.iter().take(LIBRARIES) {
            let added = library.find(&line.name(), stem).and_then(|files| {
                files.into_iter().try_for_each(|(name, path)| library.add_file(&name, path))
            });
            let warning = added.err().map(|error| line.place(line.rest.trim_start(), error));
            library.is_whole &= warning.is_none();
            library.folder.warnings.extend(warning);
        }
        library
    }

    /// The format parts names by spaces, but exporters write one name with its spaces. And people
    /// rename a model with its library, leaving the old name inside.
    fn find(&self, written: &str, stem: &str) -> Result<Vec<(String, PathBuf)>> {
        let find = |name: &str| {
            let name = name.trim_matches('"');
            self.folder.find_nearby(name).map(|path| (name.to_owned(), path))
        };
        find(written).map(|file| vec![file]).or_else(|error| {
            let names = written.split_whitespace().take(LIBRARIES);
            let listed: Vec<_> = names.filter_map(|name| find(name).ok()).collect();
            if !listed.is_empty() {
                return Ok(listed);
            }
            find(&format!("{stem}.mtl")).map(|file| vec![file]).map_err(|_| error)
        })
    }

    fn add_file(&mut self, name: &str, path: PathBuf) -> Result<()> {
        if self.folder.sources.contains(&path) {
            return Ok(());
        }
        let bytes = self.folder.read(path.clone())?;
        limits::check_room(&format!("`{name}`"), GROWTH * bytes.len() as u64)?;
        let text = decode_text(&bytes);
        let beside = &name[..name.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
        let is_blenders = text.trim_start().starts_with("# Blender");
        let (mut entries, mut fault) = (Vec::<Entry>::new(), None);
        for (keyword, rest) in Words::new(&text).statements() {
            if keyword.eq_ignore_ascii_case("newmtl") {
                entries.push(Entry::new(&rest.name(), beside, is_blenders));
            } else if let Some(entry) = entries.last_mut()
                && entry.set(keyword, rest.unplaced()).is_err()
            {
                // Finding a place reads the text so far, so only the first fault gets one.
                fault = fault.or_else(|| entry.set(keyword, rest).err());
            }
        }
        self.folder.warnings.extend(fault.map(|error| error.in_file(&path)));
        // The first to define a name holds.
        for entry in entries {
            self.entries.entry(entry.name.clone()).or_insert(entry);
        }
        Ok(())
    }

    /// `has_uvs` tells whether the mesh could show a map.
    pub fn material(&mut self, name: &str, has_uvs: bool) -> Material {
        let make = || match self.entries.get(name) {
            Some(entry) => {
                let surface = entry.surface(has_uvs, &mut self.images, self.folder);
                surface.into_material(&mut self.images, &mut self.folder.warnings)
            }
            None => {
                // Blender calls no material `None` or `(null)`.
                if self.is_whole && !["", "None", "(null)", "default"].contains(&name) {
                    self.is_whole = false;
                    let known: Vec<_> = self.entries.keys().map(String::as_str).collect();
                    let warning = Error::invalid(format!("no library has the material `{name}`"));
                    self.folder.warnings.push(warning.with_nearest(name, &known));
                }
                Material { name: name.into(), ..Material::default() }
            }
        };
        self.made.entry((name.into(), has_uvs)).or_insert_with(make).clone()
    }
}
