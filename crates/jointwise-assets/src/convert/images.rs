//! The images that FBX and OBJ materials name: read once, and brought to the forms that glTF has.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::PathBuf;

use image::{
    DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage, RgbaImage, imageops,
};
use jointwise::glam::Vec3;

use crate::folder::Folder;
use crate::{Error, ErrorKind, Image, Result, limits};

/// The most pixels in an image that has to be decoded: 8,192 squared.
const PIXELS: u64 = 1 << 26;

/// Part of an image, as the source of one channel of another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Plane {
    pub image: Image,
    pub part: Part,
    /// Whether to take 1 less the value. An alpha is never inverted.
    pub inverted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// Red, green, blue or alpha.
    Channel(usize),
    Gray,
    /// The alpha, if the image has one that varies.
    AlphaOrGray,
}

#[derive(Default)]
pub(super) struct Images {
    files: HashMap<PathBuf, Result<Image>>,
    packed: HashMap<[Option<Plane>; 4], Image>,
    normals: HashMap<Image, Image>,
    alphas: HashMap<Image, bool>,
}

impl Images {
    pub fn read(&mut self, name: &str, folder: &mut Folder) -> Result<Image> {
        let path = folder.find_nearby(name)?;
        self.files.entry(path.clone()).or_insert_with(|| for_gltf(&folder.read(path)?)).clone()
    }

    /// Whether some of `image` is not opaque.
    pub fn has_alpha(&mut self, image: &Image) -> Result<bool> {
        if image.mime_type != "image/jpeg" && !self.alphas.contains_key(image) {
            self.alphas.insert(image.clone(), is_clear(&decode(&image.bytes)?.into_rgba8()));
        }
        Ok(self.alphas.get(image).is_some_and(|&has| has))
    }

    /// An image with these red, green, blue and alpha channels, as large as the largest of them.
    /// One that is not given is white.
    pub fn pack(&mut self, planes: [Option<Plane>; 4]) -> Result<Image> {
        if let Some(known) = self.packed.get(&planes) {
            return Ok(known.clone());
        }
        let mut sources: HashMap<&Image, RgbaImage> = HashMap::new();
        for Plane { image, .. } in planes.iter().flatten() {
            if !sources.contains_key(image) {
                sources.insert(image, decode(&image.bytes)?.into_rgba8());
            }
        }
        let sizes = sources.values().map(RgbaImage::dimensions);
        let (width, height) =
            sizes.max_by_key(|&(width, height)| (width * height, width)).unwrap_or((1, 1));
        for source in sources.values_mut().filter(|it| it.dimensions() != (width, height)) {
            *source = imageops::resize(source, width, height, imageops::Triangle);
        }
        let mut packed = RgbaImage::from_pixel(width, height, [u8::MAX; 4].into());
        for (channel, plane) in planes.iter().enumerate() {
            let Some(Plane { image, part, inverted }) = plane else { continue };
            let source = &sources[image];
            let part = if *part == Part::AlphaOrGray && is_clear(source) {
                Part::Channel(3)
            } else {
                *part
            };
            for (to, from) in packed.pixels_mut().zip(source.pixels()) {
                let value =
                    if let Part::Channel(index) = part { from[index] } else { gray(from.0) };
                to[channel] = if *inverted && part != Part::Channel(3) { !value } else { value };
            }
        }
        let packed = DynamicImage::from(packed);
        let packed = png(if planes[3].is_some() { packed } else { packed.into_rgb8().into() })?;
        Ok(self.packed.entry(planes).or_insert(packed).clone())
    }

    /// An image whose red, green or blue `channel` is `plane`.
    pub fn in_channel(&mut self, plane: &Plane, channel: usize) -> Result<Image> {
        match plane.part {
            Part::Channel(own) if own != channel => {
                self.pack(std::array::from_fn(|it| (it == channel).then(|| plane.clone())))
            }
            _ => Ok(plane.image.clone()),
        }
    }

    /// A bump map as a normal map. Exporters file normal maps under that name too, and such a one
    /// is given back.
    pub fn normals_of(&mut self, bump: &Image) -> Result<Image> {
        if !self.normals.contains_key(bump) {
            let pixels = decode(&bump.bytes)?.into_rgba8();
            let is_blue =
                |pixel: &&image::Rgba<u8>| pixel[2] > pixel[0].min(pixel[1]).saturating_add(32);
            let is_normal_map = 2 * pixels.pixels().filter(is_blue).count() > pixels.pixels().len();
            let normals = if is_normal_map { bump.clone() } else { png(slopes(&pixels).into())? };
            self.normals.insert(bump.clone(), normals);
        }
        Ok(self.normals[bump].clone())
    }
}

/// A PNG or a JPEG as it is, and a TGA, BMP or TIFF as a PNG.
pub(super) fn for_gltf(bytes: &[u8]) -> Result<Image> {
    match Image::new(bytes) {
        Some(image) if image.extension().is_none() => Ok(image),
        Some(_) => Err(unreadable()),
        None => png(decode(bytes)?),
    }
}

fn unreadable() -> Error {
    Error::unsupported("it is not a PNG, JPEG, TGA, BMP or TIFF that can be read")
}

fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    // TGA alone has no signature.
    let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
    let decoder = ImageReader::with_format(Cursor::new(bytes), format)
        .into_decoder()
        .map_err(|_| unreadable())?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    if pixels > PIXELS {
        let message = format!("its {width} by {height} pixels are more than the limit of {PIXELS}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    // No lossless format here packs more than this into a byte, and a JPEG packs less.
    if pixels == 0 || pixels > 8_256 * bytes.len() as u64 {
        return Err(unreadable());
    }
    limits::check_room("converting it", decoder.total_bytes() + 24 * pixels)?;
    DynamicImage::from_decoder(decoder).map_err(|_| unreadable())
}

fn png(image: DynamicImage) -> Result<Image> {
    let image: DynamicImage = if image.color().has_alpha() {
        image.into_rgba8().into()
    } else {
        image.into_rgb8().into()
    };
    let mut bytes = Vec::new();
    image.write_to(Cursor::new(&mut bytes), ImageFormat::Png).map_err(|_| unreadable())?;
    Ok(Image { mime_type: "image/png", bytes: bytes.into() })
}

fn is_clear(image: &RgbaImage) -> bool {
    image.pixels().any(|pixel| pixel[3] < u8::MAX)
}

fn gray([red, green, blue, _]: [u8; 4]) -> u8 {
    ((u16::from(red) + u16::from(green) + u16::from(blue)) / 3) as u8
}

/// The normals of a tiling height map, in which white stands 1/100 of its width above black.
fn slopes(heights: &RgbaImage) -> RgbImage {
    let (width, height) = heights.dimensions();
    let at = |x: u32, y: u32| {
        f32::from(gray(heights[(x % width, y % height)].0)) / 255.0 * width as f32 / 100.0
    };
    RgbImage::from_fn(width, height, |x, y| {
        // Rows run down, and glTF's green points up.
        let (right, down) =
            (at(x + 1, y) - at(x + width - 1, y), at(x, y + 1) - at(x, y + height - 1));
        let normal = Vec3::new(-right, down, 2.0).normalize();
        Rgb(normal.to_array().map(|part| (127.5 * (part + 1.0)).round() as u8))
    })
}
