//! The `.mtl` files of an OBJ. Trouble with them is a warning: the shape is whole without.

use std::collections::HashMap;
use std::path::PathBuf;

use jointwise::glam::{Vec2, Vec3};

use crate::convert::textures::Textures;
use crate::convert::words::{Words, finite};
use crate::input::Folder;
use crate::{Alpha, Error, Image, Material, Mesh, Result, decode_text};

/// More material libraries than any exporter writes.
const LIBRARIES: usize = 64;

/// The options of a map that take one word. `-mm` takes two, and `-o`, `-s` and `-t` up to three.
const OPTIONS: &str = "-blendu -blendv -bm -boost -cc -clamp -colorspace -imfchan -texres -type";

pub(super) struct Library<'a> {
    folder: &'a mut Folder,
    textures: Textures,
    entries: HashMap<String, Entry>,
}

#[derive(Default)]
struct Entry {
    material: Material,
    /// `Pr` has given the roughness, which `Ns` only hints at.
    is_physical: bool,
    map: Option<Map>,
}

struct Map {
    file: String,
    /// The library's folder, as the model names it.
    beside: String,
    scale: Vec2,
    offset: Vec2,
    /// Read when a mesh first shows it.
    image: Option<Option<Image>>,
}

impl<'a> Library<'a> {
    /// Reads the files that each of `lines` names. `stem` is the model's own name.
    pub fn read(lines: &[Words<'_>], stem: &str, folder: &'a mut Folder) -> Self {
        let mut library = Self { folder, textures: Textures::default(), entries: HashMap::new() };
        for line in lines.iter().take(LIBRARIES) {
            let added = library.find(&line.name(), stem).and_then(|files| {
                files.into_iter().try_for_each(|(name, path)| library.add_file(&name, path))
            });
            let warning = added.err().map(|error| line.place(line.rest.trim_start(), error));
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
        let text = decode_text(self.folder.read(path.clone())?)
            .map_err(|error| error.about(&format!("`{name}`")))?;
        let beside = &name[..name.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
        let (mut entries, mut fault) = (Vec::<Entry>::new(), None);
        for (keyword, rest) in Words::new(&text).statements() {
            if keyword.eq_ignore_ascii_case("newmtl") {
                let material = Material { name: rest.name().into(), ..Material::default() };
                entries.push(Entry { material, ..Entry::default() });
            } else if let Some(entry) = entries.last_mut()
                && entry.set(keyword, rest.unplaced(), beside).is_err()
            {
                // Finding a place reads the text so far, so only the first fault gets one.
                fault = fault.or_else(|| entry.set(keyword, rest, beside).err());
            }
        }
        self.folder.warnings.extend(fault.map(|error| error.in_file(&path)));
        // The first to define a name holds.
        for entry in entries {
            self.entries.entry(entry.material.name.clone()).or_insert(entry);
        }
        Ok(())
    }

    /// Gives `mesh` the material `name`, and turns its texture coordinates to glTF's.
    pub fn dress(&mut self, mesh: &mut Mesh, name: &str) {
        name.clone_into(&mut mesh.material.name);
        if let Some(entry) = self.entries.get_mut(name) {
            mesh.material = entry.material.clone();
            if let Some(map) = entry.map.as_mut().filter(|_| !mesh.uvs.is_empty()) {
                mesh.uvs.iter_mut().for_each(|uv| *uv = *uv * map.scale + map.offset);
                mesh.material.texture = map.image(&mut self.textures, self.folder);
            }
        }
        // Exporters write any `Kd` beside a map, even black.
        if mesh.material.texture.is_some() {
            mesh.material.base_color = Vec3::ONE.extend(mesh.material.base_color.w);
        }
        mesh.uvs.iter_mut().for_each(|uv| uv.y = 1.0 - uv.y);
    }
}

impl Entry {
    fn set(&mut self, keyword: &str, mut rest: Words<'_>, beside: &str) -> Result<()> {
        let material = &mut self.material;
        match &*keyword.to_ascii_lowercase() {
            "kd" => {
                let color = match rest.iter().count() {
                    1 => Vec3::splat(rest.number()? as f32),
                    _ => rest.vector()?.as_vec3(),
                };
                material.base_color = color.extend(material.base_color.w);
            }
            "d" => {
                rest.accept("-halo");
                material.base_color.w = rest.number()? as f32;
                let is_clear = material.base_color.w < 1.0;
                material.alpha = if is_clear { Alpha::Blend } else { Alpha::Opaque };
            }
            "ns" if !self.is_physical => {
                material.roughness = 1.0 - (rest.number()? as f32 / 1000.0).clamp(0.0, 1.0).sqrt();
            }
            "pr" => (material.roughness, self.is_physical) = (rest.number()? as f32, true),
            "pm" => material.metallic = rest.number()? as f32,
            "map_kd" => self.map = Map::read(rest, beside)?,
            _ => {}
        }
        Ok(())
    }
}

impl Map {
    fn read(mut rest: Words<'_>, beside: &str) -> Result<Option<Self>> {
        let [mut scale, mut offset, mut unused] = [Vec3::ONE, Vec3::ZERO, Vec3::ZERO];
        loop {
            let numbers = match () {
                () if rest.accept("-s") => &mut scale,
                () if rest.accept("-o") => &mut offset,
                () if rest.accept("-t") || rest.accept("-mm") => &mut unused,
                () if OPTIONS.split(' ').any(|option| rest.accept(option)) => {
                    rest.require("the option's value")?;
                    continue;
                }
                () => break,
            };
            for number in numbers.as_mut() {
                if rest.peek().and_then(finite).is_some() {
                    *number = rest.number()? as f32;
                }
            }
        }
        let file = rest.name().trim_matches('"').to_owned();
        let (scale, offset, beside) = (scale.truncate(), offset.truncate(), beside.to_owned());
        Ok((!file.is_empty()).then_some(Self { file, beside, scale, offset, image: None }))
    }

    fn image(&mut self, textures: &mut Textures, folder: &mut Folder) -> Option<Image> {
        let load = || {
            let by_library = format!("{}{}", self.beside, self.file);
            let file = if folder.find(&by_library).is_ok() { &by_library } else { &self.file };
            let warn = |error: Error| error.about(&format!("the texture `{file}` is left out"));
            textures.read(file, folder).map_err(|error| folder.warnings.push(warn(error))).ok()
        };
        self.image.get_or_insert_with(load).clone()
    }
}
