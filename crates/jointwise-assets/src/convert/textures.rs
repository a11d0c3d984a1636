//! The image files that FBX and OBJ materials name.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::input::Folder;
use crate::{Error, Image, Result};

/// Reads each file once.
#[derive(Default)]
pub(super) struct Textures(HashMap<PathBuf, Image>);

impl Textures {
    pub fn read(&mut self, name: &str, folder: &mut Folder) -> Result<Image> {
        let path = folder.find_nearby(name)?;
        if let Some(image) = self.0.get(&path) {
            return Ok(image.clone());
        }
        let image = plain_image(&folder.read(path.clone())?)?;
        Ok(self.0.entry(path).or_insert(image).clone())
    }
}

pub(super) fn plain_image(bytes: &[u8]) -> Result<Image> {
    let image = Image::new(bytes).filter(Image::is_plain);
    image.ok_or_else(|| Error::invalid("it is neither PNG nor JPEG, which glTF needs"))
}
