//! Typed arrays inside buffer views.

use serde_json::{Value, json};

use super::json::At;
use super::{Bytes, Document, List};
use crate::Result;

/// An accessor without data is all zeros, so nothing in the file bounds its count. It may be as
/// long as this, or as the longest accessor that has data.
const FREE_ZEROS: usize = 1 << 16;

/// The type of one number. The discriminant is glTF's `componentType`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Component {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    U32 = 5125,
    F32 = 5126,
}

impl Component {
    fn read(owner: At<'_>) -> Result<Self> {
        let at = owner.require("componentType")?;
        let code = at.whole()?;
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::U32, Self::F32];
        let found = all.into_iter().find(|&component| component as usize == code);
        found.ok_or_else(|| at.error(format!("{code} is not a component type")))
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// The number that `bytes` begin with.
    pub fn decode(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => f64::from(bytes[0] as i8),
            Self::U8 => f64::from(bytes[0]),
            Self::I16 => f64::from(i16::from_le_bytes([bytes[0], bytes[1]])),
            Self::U16 => f64::from(u16::from_le_bytes([bytes[0], bytes[1]])),
            Self::U32 => f64::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
            Self::F32 => f64::from(f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
        }
    }

    /// What stands for 1 in a normalised accessor.
    fn full_scale(self) -> Option<f64> {
        match self {
            Self::I8 => Some(127.0),
            Self::U8 => Some(255.0),
            Self::I16 => Some(32_767.0),
            Self::U16 => Some(65_535.0),
            Self::U32 | Self::F32 => None,
        }
    }
}

/// glTF's `type`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

impl Shape {
    const NAMES: [&str; 7] = ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"];

    fn read(at: At<'_>) -> Result<Self> {
        use Shape::*;
        Ok([Scalar, Vec2, Vec3, Vec4, Mat2, Mat3, Mat4][at.one_of(&Self::NAMES)?])
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// How many numbers an element has.
    pub fn width(self) -> usize {
        [1, 2, 3, 4, 4, 9, 16][self as usize]
    }

    fn rows(self) -> usize {
        [1, 2, 3, 4, 2, 3, 4][self as usize]
    }
}

#[derive(Clone)]
pub(crate) struct Accessor {
    pub count: usize,
    pub shape: Shape,
    pub component: Component,
    pub normalized: bool,
    /// From the first element on, with the bytes from one element to the next.
    data: Option<(Bytes, usize)>,
    sparse: Option<Box<Sparse>>,
}

#[derive(Clone)]
struct Sparse {
    index_type: Component,
    indices: Bytes,
    values: Bytes,
}

impl Sparse {
    fn indices(&self) -> impl Iterator<Item = usize> {
        let indices = self.indices.chunks_exact(self.index_type.size());
        indices.map(|bytes| self.index_type.decode(bytes) as usize)
    }
}

impl Accessor {
    pub fn read_all(document: &Document) -> Result<Vec<Self>> {
        let all = document.items(List::Accessors).map(|item| Self::read(document, item?.at()));
        let all: Vec<Self> = all.collect::<Result<_>>()?;
        let held = |accessor: &Self| match (&accessor.data, &accessor.sparse) {
            (Some(_), _) => accessor.count,
            (None, sparse) => sparse.as_ref().map_or(0, |sparse| sparse.indices().count()),
        };
        let longest = all.iter().map(held).fold(FREE_ZEROS, usize::max);
        // A sparse clip of morph weights has a number for each key and target.
        let allowed =
            |accessor: &Self| longest * if accessor.shape == Shape::Scalar { 64 } else { 1 };
        if let Some(index) = all.iter().position(|accessor| accessor.count > allowed(accessor)) {
            let message = format!("claims {} elements, but has no data for them", all[index].count);
            return Err(document.item(List::Accessors, index)?.at().error(message));
        }
        Ok(all)
    }

    /// What the accessor says of itself, without its data.
    pub fn describe(at: At<'_>) -> Result<Self> {
        let count = at.require("count")?;
        if count.whole()? == 0 {
            return Err(count.error("must be at least 1"));
        }
        Ok(Self {
            count: count.whole()?,
            shape: Shape::read(at.require("type")?)?,
            component: Component::read(at)?,
            normalized: at.optional("normalized", At::flag)?.unwrap_or(false),
            data: None,
            sparse: None,
        })
    }

    fn read(document: &Document, at: At<'_>) -> Result<Self> {
        let mut accessor = Self::describe(at)?;
        if at.get("bufferView").is_some() {
            accessor.data = Some(elements(document, at, accessor.count, accessor.element_size())?);
        }
        accessor.sparse = at.optional("sparse", |at| accessor.read_sparse(document, at))?;
        Ok(accessor)
    }

    fn read_sparse(&self, document: &Document, at: At<'_>) -> Result<Box<Sparse>> {
        let count = at.require("count")?.whole()?;
        let indices = at.require("indices")?;
        let index_type = Component::read(indices)?;
        if count == 0 || !index_type.is_unsigned() {
            return Err(at.error("needs at least one index, of an unsigned type"));
        }
        let packed = |owner: At<'_>, size| match elements(document, owner, count, size)? {
            (bytes, stride) if stride == size => Ok(bytes),
            _ => Err(owner.error("must not use a view that has a `byteStride`")),
        };
        let values = packed(at.require("values")?, self.element_size())?;
        let sparse = Sparse { index_type, indices: packed(indices, index_type.size())?, values };
        if let Some(index) = sparse.indices().find(|&index| index >= self.count) {
            return Err(indices.error(format!("{index} is past the {} elements", self.count)));
        }
        Ok(Box::new(sparse))
    }

    /// Each column of a matrix begins on a multiple of four bytes.
    fn column_size(&self) -> usize {
        let size = self.shape.rows() * self.component.size();
        if self.shape.rows() == self.shape.width() { size } else { size.next_multiple_of(4) }
    }

    pub fn element_size(&self) -> usize {
        self.column_size() * self.shape.width() / self.shape.rows()
    }

    /// How many bytes the accessor takes once it is decoded.
    pub fn decoded_size(&self) -> u64 {
        4 * self.count as u64 * self.shape.width() as u64
    }

    /// The least and the greatest of each component, as `min` and `max` state them.
    pub fn bounds(&self) -> [Value; 2] {
        let (numbers, width) = (self.decode(|number| number as f32), self.shape.width());
        let written = |bound: f32| {
            if self.component == Component::F32 { json!(bound) } else { json!(bound as i64) }
        };
        [f32::min, f32::max].map(|pick| {
            let lane = |lane: usize| numbers[lane..].iter().copied().step_by(width).reduce(pick);
            (0..width).filter_map(lane).map(written).collect()
        })
    }

    /// Every number, in order, through `convert`.
    fn decode<T: Copy + Default>(&self, convert: impl Fn(f64) -> T) -> Vec<T> {
        let (width, rows) = (self.shape.width(), self.shape.rows());
        let offset = |n: usize| n / rows * self.column_size() + n % rows * self.component.size();
        let offsets: [usize; 16] = std::array::from_fn(offset);
        let mut numbers = vec![T::default(); self.count * width];
        let mut put = |index: usize, bytes: &[u8]| {
            for (number, &offset) in numbers[index * width..][..width].iter_mut().zip(&offsets) {
                *number = convert(self.component.decode(&bytes[offset..]));
            }
        };
        if let Some((bytes, stride)) = &self.data {
            bytes.chunks(*stride).enumerate().for_each(|(index, bytes)| put(index, bytes));
        }
        if let Some(sparse) = &self.sparse {
            let values = sparse.values.chunks(self.element_size());
            sparse.indices().zip(values).for_each(|(index, bytes)| put(index, bytes));
        }
        numbers
    }
}

/// The bytes of `count` elements of `size` bytes that `owner` names, and their stride.
fn elements(
    document: &Document,
    owner: At<'_>,
    count: usize,
    size: usize,
) -> Result<(Bytes, usize)> {
    let view = &document.views[document.index(List::Views, owner.require("bufferView")?)?];
    let start = owner.optional("byteOffset", At::whole)?.unwrap_or(0);
    let stride = view.stride.unwrap_or(size);
    if stride < size {
        return Err(owner.error(format!("has elements of {size} bytes, but a stride of {stride}")));
    }
    let length = (count - 1).saturating_mul(stride).saturating_add(size);
    let bytes = view.bytes.slice(start, length).ok_or_else(|| {
        let held = view.bytes.len();
        owner.error(format!(
            "claims {count} elements ({length} bytes from byte {start}), but its view holds {held} bytes"
        ))
    })?;
    Ok((bytes, stride))
}

impl Document {
    /// The accessor that `at` points to, which must be of `shape`.
    pub fn shaped(&self, at: At<'_>, shape: Shape) -> Result<&Accessor> {
        match self.accessor(at)? {
            accessor if accessor.shape == shape => Ok(accessor),
            other => {
                let (found, wanted) = (other.shape.name(), shape.name());
                Err(at.error(format!("accessor {} is {found}, but {wanted} is needed", at.value)))
            }
        }
    }

    /// The finite numbers of the accessor that `at` points to.
    pub fn floats(&self, at: At<'_>, shape: Shape) -> Result<Vec<f32>> {
        let accessor = self.shaped(at, shape)?;
        let numbers = match accessor.component.full_scale().filter(|_| accessor.normalized) {
            Some(full) => accessor.decode(|number| (number / full).max(-1.0) as f32),
            None => accessor.decode(|number| number as f32),
        };
        match numbers.iter().position(|number| !number.is_finite()) {
            None => Ok(numbers),
            Some(place) => {
                let (element, number) = (place / shape.width(), numbers[place]);
                let message = format!("element {element} of accessor {} is {number}", at.value);
                Err(at.error(format!("{message}, which is not finite")))
            }
        }
    }

    /// As [`floats`](Self::floats), with each element of `N` numbers made into a `T`.
    pub fn vectors<T: From<[f32; N]>, const N: usize>(&self, at: At<'_>) -> Result<Vec<T>> {
        let numbers =
            self.floats(at, [Shape::Scalar, Shape::Vec2, Shape::Vec3, Shape::Vec4][N - 1])?;
        Ok(numbers.as_chunks().0.iter().map(|&element| T::from(element)).collect())
    }

    /// The numbers of the unsigned accessor that `at` points to.
    pub fn integers(&self, at: At<'_>, shape: Shape) -> Result<Vec<u32>> {
        match self.shaped(at, shape)? {
            accessor if accessor.component.is_unsigned() => Ok(accessor.decode(|n| n as u32)),
            _ => Err(at.error(format!("accessor {} must hold unsigned integers", at.value))),
        }
    }
}
