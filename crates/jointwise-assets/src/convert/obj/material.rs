//! One material of an `.mtl` file.

use std::collections::BTreeMap;

use jointwise::glam::Vec3;

use super::colors::BRIGHTEST;
use crate::convert::images::{Images, Part, Plane};
use crate::convert::surface::{Map, Mapping, Slot, Surface};
use crate::convert::words::{Words, finite};
use crate::folder::Folder;
use crate::{Error, Result};

/// The statements that give one number or a colour.
const VALUES: [&str; 15] = [
    "kd", "ks", "ke", "tf", "d", "tr", "ns", "ni", "pr", "pm", "ps", "pc", "pcr", "illum", "aniso",
];

/// The statements that name a map, with its slot. Of two for one slot, the later here counts.
const MAPS: [(&str, Slot); 21] = [
    ("map_kd", Slot::Color),
    ("map_tr", Slot::Opacity),
    ("map_opacity", Slot::Opacity),
    ("map_d", Slot::Opacity),
    ("map_ns", Slot::Roughness),
    ("map_pr", Slot::Roughness),
    ("map_pm", Slot::Metalness),
    ("map_ke", Slot::Emission),
    ("map_emissive", Slot::Emission),
    ("norm", Slot::Normal),
    ("map_norm", Slot::Normal),
    ("map_normal", Slot::Normal),
    ("map_kn", Slot::Normal),
    ("bump", Slot::Bump),
    ("map_bump", Slot::Bump),
    ("map_ao", Slot::Occlusion),
    ("map_ks", Slot::Specular),
    ("map_tf", Slot::Transmission),
    ("map_pc", Slot::Coat),
    ("map_pcr", Slot::CoatRoughness),
    ("map_ps", Slot::Sheen),
];

/// The options of a map that take one word and change nothing here.
const IDLE_OPTIONS: &str = "-blendu -blendv -boost -cc -colorspace -texres -type";

pub(super) struct Entry {
    pub name: String,
    /// The library's folder, as the model names it.
    beside: String,
    /// Blender writes its own inputs under the old names.
    is_blenders: bool,
    /// Both by their keyword, in lower case.
    values: BTreeMap<&'static str, Vec3>,
    maps: BTreeMap<String, MapFile>,
}

struct MapFile {
    file: String,
    mapping: Mapping,
    /// `-imfchan`.
    part: Option<Part>,
    /// `-bm`.
    strength: f32,
    /// Whether `-mm` changes its values.
    is_remapped: bool,
}

impl Entry {
    pub fn new(name: &str, beside: &str, is_blenders: bool) -> Self {
        Self {
            name: name.into(),
            beside: beside.into(),
            is_blenders,
            values: BTreeMap::new(),
            maps: BTreeMap::new(),
        }
    }

    pub fn set(&mut self, keyword: &str, mut rest: Words<'_>) -> Result<()> {
        let keyword = keyword.to_ascii_lowercase();
        if let Some(known) = VALUES.into_iter().find(|&known| known == keyword) {
            rest.accept("-halo");
            let value = match rest.iter().count() {
                ..3 if !known.starts_with('k') || rest.iter().count() == 1 => {
                    Vec3::splat(rest.number()? as f32)
                }
                _ => rest.vector()?.as_vec3(),
            };
            self.values.insert(known, value);
        } else if keyword.starts_with("map_") && keyword != "map_aat"
            || ["norm", "bump", "disp", "decal", "refl"].contains(&&*keyword)
        {
            self.maps.extend(MapFile::read(rest)?.map(|map| (keyword, map)));
        }
        Ok(())
    }

    /// Without its maps, unless `has_uvs`. One that cannot be had is left out with a warning.
    pub fn surface(&self, has_uvs: bool, images: &mut Images, folder: &mut Folder) -> Surface {
        let mut surface =
            Surface { name: self.name.clone(), values: self.values(), ..Surface::default() };
        let mut leave_out = |what: &str, why| folder.warnings.push(self.left_out(what, why));
        if self.values.get("aniso").is_some_and(|it| it.x != 0.0) {
            leave_out("`aniso`", "an OBJ has no tangents");
        }
        for (keyword, map) in &self.maps {
            if !has_uvs {
                leave_out(&format!("`{keyword}`"), "its mesh has no texture coordinates");
            } else if map.is_remapped {
                leave_out(&format!("the `-mm` in `{keyword}`"), "glTF takes a map as it is");
            }
        }
        if !has_uvs {
            return surface;
        }
        let metal = [("map_refl", Slot::Metalness), ("refl", Slot::Metalness)];
        let slots = || metal.into_iter().filter(|_| self.is_blenders).chain(MAPS);
        for (keyword, slot) in slots() {
            let Some(map) = self.maps.get(keyword) else { continue };
            let by_library = format!("{}{}", self.beside, map.file);
            let file = if folder.find(&by_library).is_ok() { &by_library } else { &map.file };
            let image = match images.read(file, folder) {
                Ok(image) => image,
                Err(error) => {
                    folder.warnings.push(error.about(&format!("the texture `{file}` is left out")));
                    continue;
                }
            };
            let part = map.part.unwrap_or(slot.usual_part());
            let inverted = keyword == "map_tr" || keyword == "map_ns" && !self.is_blenders;
            surface
                .maps
                .insert(slot, Map { plane: Plane { image, part, inverted }, mapping: map.mapping });
            // Exporters write any value beside a map, even black.
            match slot {
                Slot::Normal | Slot::Bump => {
                    _ = surface.values.insert(slot, Vec3::splat(map.strength))
                }
                Slot::Opacity if surface.values.get(&slot).is_some_and(|it| it.x > 0.0) => {}
                Slot::Emission
                    if surface.values.get(&slot).is_some_and(|it| it.max_element() > 1.0) => {}
                _ => _ = surface.values.remove(&slot),
            }
        }
        // An ambient map is mostly the colour's, again.
        let is_color =
            |map: &MapFile| self.maps.get("map_kd").is_some_and(|color| color.file == map.file);
        for (keyword, map) in &self.maps {
            if slots().all(|it| it.0 != keyword) && !is_color(map) {
                folder
                    .warnings
                    .push(self.left_out(&format!("`{keyword}`"), "glTF has no such map"));
            }
        }
        surface
    }

    fn left_out(&self, what: &str, why: &str) -> Error {
        Error::unsupported(format!("{what} of the material `{}` is left out, as {why}", self.name))
    }

    fn values(&self) -> BTreeMap<Slot, Vec3> {
        let get = |keyword: &str| self.values.get(keyword).copied();
        let color = |keyword: &str| {
            get(keyword)
                .map(|it| if f64::from(it.max_element()) > BRIGHTEST { it / 255.0 } else { it })
        };
        let roughness =
            get("ns").map(|it| Vec3::splat(1.0 - (it.x / 1000.0).clamp(0.0, 1.0).sqrt()));
        let filter = get("tf").map(|it| Vec3::splat(it.element_sum() / 3.0));
        // These two models refract, and `Tf` is the light that passes. glTF tints it by the colour.
        let refracts =
            !self.is_blenders && get("illum").is_some_and(|it| it.x == 6.0 || it.x == 7.0);
        let glass = get("tf").filter(|it| refracts && it.max_element() > 0.0);
        // Some exporters write `Tr 1` for opaque, and none means an invisible material. Maya
        // writes its opacity as `Tf`.
        let opacity = (get("d").or(get("tr").filter(|it| it.x < 1.0).map(|it| 1.0 - it)))
            .or(filter.filter(|it| it.x > 0.0 && !self.is_blenders && !refracts));
        let values = [
            (Slot::Color, glass.or(color("kd"))),
            (Slot::Opacity, opacity),
            (Slot::Roughness, get("pr").or(roughness)),
            (Slot::Metalness, get("pm")),
            (Slot::Emission, get("ke")),
            // A half is what programs give a plain dielectric.
            (Slot::Specular, color("ks").map(|it| 2.0 * it)),
            (Slot::Transmission, filter.filter(|_| self.is_blenders).or(glass.map(|_| Vec3::ONE))),
            // Most programs write 1 for no refraction, which in glTF would mean no highlight.
            (Slot::Refraction, get("ni").filter(|it| it.x > 1.0)),
            // Blender writes four times its weight.
            (Slot::Coat, get("pc").map(|it| if self.is_blenders { it / 4.0 } else { it })),
            (Slot::CoatRoughness, get("pcr")),
            (Slot::Sheen, get("ps")),
        ];
        values.into_iter().filter_map(|(slot, value)| Some((slot, value?))).collect()
    }
}

impl MapFile {
    fn read(mut rest: Words<'_>) -> Result<Option<Self>> {
        let [mut scale, mut offset, mut strength, mut range, mut unused] =
            [Vec3::ONE, Vec3::ZERO, Vec3::ONE, Vec3::Y, Vec3::ZERO];
        let (mut part, mut clamped) = (None, false);
        loop {
            let numbers = match () {
                () if rest.accept("-s") => &mut scale.as_mut()[..],
                () if rest.accept("-o") => offset.as_mut(),
                () if rest.accept("-bm") => &mut strength.as_mut()[..1],
                () if rest.accept("-mm") => &mut range.as_mut()[..2],
                () if rest.accept("-t") => unused.as_mut(),
                () if rest.accept("-clamp") => {
                    clamped = rest.require("`on` or `off`")?.eq_ignore_ascii_case("on");
                    continue;
                }
                () if rest.accept("-imfchan") => {
                    let channel = rest.require("a channel")?;
                    part = Some(
                        ["r", "g", "b", "m"]
                            .iter()
                            .position(|&it| it == channel)
                            .map_or(Part::Gray, Part::Channel),
                    );
                    continue;
                }
                () if IDLE_OPTIONS.split(' ').any(|option| rest.accept(option)) => {
                    rest.require("the option's value")?;
                    continue;
                }
                () => break,
            };
            for number in numbers {
                if rest.peek().and_then(finite).is_some() {
                    *number = rest.number()? as f32;
                }
            }
        }
        // Some exporters put a bump's strength behind its file.
        let name = rest.name();
        let (file, late) = name.split_once(" -bm ").unwrap_or((&name, ""));
        let (file, strength) = (
            file.trim().trim_matches('"').to_owned(),
            finite(late.trim()).map_or(strength.x, |it| it as f32),
        );
        let mapping = Mapping {
            scale: scale.truncate(),
            offset: offset.truncate(),
            clamped: [clamped; 2],
            ..Mapping::default()
        };
        Ok((!file.is_empty()).then_some(Self {
            file,
            mapping,
            part,
            strength,
            is_remapped: range != Vec3::Y,
        }))
    }
}
