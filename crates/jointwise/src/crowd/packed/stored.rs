//! Values as bytes: whole numbers as LEB128, floats little-endian, and lists with their lengths.

use glam::{Affine3A, DQuat, DVec3, Quat, Vec2, Vec3};

use crate::{Error, NodeId};

/// The memory that loading any file may take, and what each of its bytes adds to that.
const SPARE_BYTES: usize = 32 << 20;
const GROWTH: usize = 1024;

/// What has a form in a `.jwc`. Every value takes at least a byte. A form never changes within a
/// version of the file.
pub(super) trait Stored: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut Reader<'_>) -> Result<Self, Error>;
}

/// The bytes of memory that the rest of a file may still ask for.
pub(super) struct Budget(pub usize);

impl Budget {
    pub(super) const EXCEEDED: Error = Error::TooMany {
        what: "times its own size in memory, for a packed character",
        limit: GROWTH,
    };

    pub(super) fn for_file(length: usize) -> Self {
        Self(length.saturating_mul(GROWTH).saturating_add(SPARE_BYTES))
    }

    /// Takes room for `count` things of `size`, before they are allocated.
    pub(super) fn take(&mut self, count: usize, size: usize) -> Result<(), Error> {
        self.0 = self.0.checked_sub(count.saturating_mul(size)).ok_or(Self::EXCEEDED)?;
        Ok(())
    }
}

/// What is left of a section.
pub(super) struct Reader<'a> {
    pub bytes: &'a [u8],
    pub budget: &'a mut Budget,
}

impl<'a> Reader<'a> {
    pub(super) fn get<T: Stored>(&mut self) -> Result<T, Error> {
        T::read(self)
    }

    /// A length, and so many bytes.
    pub(super) fn blob(&mut self) -> Result<&'a [u8], Error> {
        let length = self.get()?;
        self.bytes.split_off(..length).ok_or_else(past_end)
    }

    /// A length, and so many items.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let count: usize = self.get()?;
        if count > self.bytes.len() {
            return Err(past_end());
        }
        self.budget.take(count, size_of::<T>())?;
        (0..count).map(|_| item(self)).collect()
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.bytes.split_off(..N).and_then(<[u8]>::first_chunk).copied().ok_or_else(past_end)
    }
}

pub(super) fn write_blob(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.len().write(out);
    out.extend(bytes);
}

pub(super) fn write_list<T: Stored>(items: &[T], out: &mut Vec<u8>) {
    items.len().write(out);
    for item in items {
        item.write(out);
    }
}

fn past_end() -> Error {
    Error::invalid("the data", "runs past the section's end")
}

pub(super) fn out_of_range(what: &str) -> Error {
    Error::invalid(what, "is out of range")
}

/// A struct as its fields, in this order. One that is left out does not compile.
macro_rules! record {
    ($type:ty { $($field:ident),* }) => {
        impl Stored for $type {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
                Ok(Self { $($field: input.get()?),* })
            }
        }
    };
}

/// An enum as its variant's number, and then that variant's fields.
macro_rules! choice {
    ($type:ident {
        $($number:literal => $variant:ident $(($only:ident))? $({ $($field:ident),* })?),*
    }) => {
        impl Stored for $type {
            fn write(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($only))? $({ $($field),* })? => {
                        out.push($number);
                        $($only.write(out);)?
                        $($($field.write(out);)*)?
                    })*
                }
            }

            fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
                match input.get::<u64>()? {
                    $($number => {
                        $(let $only = input.get()?;)?
                        Ok(Self::$variant $(($only))? $({ $($field: input.get()?),* })?)
                    })*
                    _ => Err(out_of_range(concat!("the kind of `", stringify!($type), "`"))),
                }
            }
        }
    };
}

/// A type as another, with the ways there and back.
macro_rules! through {
    ($type:ty as $form:ty, $there:expr, $back:expr) => {
        impl Stored for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let there: fn(&Self) -> $form = $there;
                there(self).write(out);
            }

            fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
                let back: fn($form) -> Result<Self, Error> = $back;
                back(input.get()?)
            }
        }
    };
}

pub(super) use {choice, record, through};

impl Stored for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = input.array()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(out_of_range("a number"))
    }
}

fn narrowed<T: TryFrom<u64>>(value: u64) -> Result<T, Error> {
    value.try_into().map_err(|_| out_of_range("a number"))
}

through!(u32 as u64, |&it| it.into(), narrowed);
through!(usize as u64, |&it| it as u64, narrowed);
through!(bool as u64, |&it| it.into(), |it| match it {
    0 | 1 => Ok(it == 1),
    _ => Err(out_of_range("a flag")),
});

impl Stored for f32 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.to_le_bytes());
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        input.array().map(Self::from_le_bytes)
    }
}

impl Stored for f64 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.to_le_bytes());
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        input.array().map(Self::from_le_bytes)
    }
}

impl Stored for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_blob(self.as_bytes(), out);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        let text = str::from_utf8(input.blob()?);
        text.map(Self::from).map_err(|_| Error::invalid("a name", "is not UTF-8"))
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self, out);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        input.list(Reader::get)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        if let Some(value) = self {
            value.write(out);
        }
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        input.get::<bool>()?.then(|| input.get()).transpose()
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        Ok((input.get()?, input.get()?))
    }
}

impl<T: Stored + Copy + Default, const N: usize> Stored for [T; N] {
    fn write(&self, out: &mut Vec<u8>) {
        for item in self {
            item.write(out);
        }
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = input.get()?;
        }
        Ok(items)
    }
}

through!(Vec2 as [f32; 2], |it| it.to_array(), |it| Ok(it.into()));
through!(Vec3 as [f32; 3], |it| it.to_array(), |it| Ok(it.into()));
through!(DVec3 as [f64; 3], |it| it.to_array(), |it| Ok(it.into()));
through!(Quat as [f32; 4], |it| it.to_array(), |it| Ok(Self::from_array(it)));
through!(DQuat as [f64; 4], |it| it.to_array(), |it| Ok(Self::from_array(it)));
through!(Affine3A as [f32; 12], |it| it.to_cols_array(), |it| Ok(Self::from_cols_array(&it)));
through!(NodeId as [u32; 2], |it| [it.index() as u32, it.generation()], |[index, generation]| {
    Self::from_stored(index, generation).ok_or_else(|| out_of_range("a node"))
});
