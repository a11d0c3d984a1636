//! The lists of a glTF, into which its indices point.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum List {
    Accessors,
    Animations,
    Buffers,
    Views,
    Cameras,
    Images,
    Materials,
    Meshes,
    Nodes,
    Samplers,
    Scenes,
    Skins,
    Textures,
    Lights,
    Variants,
    Packets,
}

impl List {
    pub const ALL: [Self; 16] = {
        use List::*;
        [
            Accessors, Animations, Buffers, Views, Cameras, Images, Materials, Meshes, Nodes,
            Samplers, Scenes, Skins, Textures, Lights, Variants, Packets,
        ]
    };

    /// The keys that lead from the root to the list, joined by `/`.
    pub fn path(self) -> &'static str {
        match self {
            Self::Accessors => "accessors",
            Self::Animations => "animations",
            Self::Buffers => "buffers",
            Self::Views => "bufferViews",
            Self::Cameras => "cameras",
            Self::Images => "images",
            Self::Materials => "materials",
            Self::Meshes => "meshes",
            Self::Nodes => "nodes",
            Self::Samplers => "samplers",
            Self::Scenes => "scenes",
            Self::Skins => "skins",
            Self::Textures => "textures",
            Self::Lights => "extensions/KHR_lights_punctual/lights",
            Self::Variants => "extensions/KHR_materials_variants/variants",
            Self::Packets => "extensions/KHR_xmp_json_ld/packets",
        }
    }

    pub fn is_in_extension(self) -> bool {
        self.path().contains('/')
    }

    /// Splits a JSON pointer such as `/nodes/3/scale` into a list, an index and `/scale`.
    pub fn of_pointer(pointer: &str) -> Option<(Self, usize, &str)> {
        Self::ALL.into_iter().find_map(|list| {
            let rest = pointer.strip_prefix('/')?.strip_prefix(list.path())?.strip_prefix('/')?;
            let (index, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            // A pointer spells an index in one way only, with no sign or leading zero.
            Some((list, index.parse().ok().filter(|n: &usize| n.to_string() == index)?, rest))
        })
    }
}
