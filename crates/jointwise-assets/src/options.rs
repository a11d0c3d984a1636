//! Where a model's files come from, and which it may name.

use std::path::{Component, Path};
use std::sync::Arc;
use std::{fmt, io};

use crate::{Error, Result, input, limits, paths};

/// How [`Model::open_with`](crate::Model::open_with) reads a file.
#[derive(Debug, Clone, Default)]
pub struct OpenOptions {
    pub(crate) outside_files: bool,
    pub(crate) resolver: Option<Resolver>,
}

impl OpenOptions {
    /// The options of [`Model::open`](crate::Model::open).
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the model name buffers and textures outside its own folder. That is off by default,
    /// since a bake would embed whichever local file the model's author chose. The network is
    /// never used.
    #[must_use]
    pub fn allow_outside_files(mut self, allow: bool) -> Self {
        self.outside_files = allow;
        self
    }

    /// Takes every file from `read`, and none from the disk.
    ///
    /// `read` gets a path with `/` between its parts, and with `..` only at its start: the name of
    /// the file that is opened, or one beside it, such as `models/fox.bin` for `models/fox.gltf`.
    /// It answers [`io::ErrorKind::NotFound`] for a file that it lacks; a texture or a material
    /// library is then looked for in the other usual places.
    #[must_use]
    pub fn resolver(
        mut self,
        read: impl Fn(&str) -> io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        self.resolver = Some(Resolver(Arc::new(read)));
        self
    }
}

/// Whether files come from a resolver, and not from the disk.
pub fn has_resolver(options: &OpenOptions) -> bool {
    options.resolver.is_some()
}

type Read = dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync;

/// Files that do not come from the disk.
#[derive(Clone)]
pub(crate) struct Resolver(Arc<Read>);

impl Resolver {
    /// Has no file.
    pub fn empty() -> Self {
        Self(Arc::new(|_| Err(io::ErrorKind::NotFound.into())))
    }

    /// All of the file at `path`, or `None` if there is none. The error does not name it.
    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let plain = paths::without_dots(path);
        let parts = plain.components().map(|part| match part {
            Component::RootDir => "".into(),
            part => part.as_os_str().to_string_lossy(),
        });
        let mut names = Vec::from(paths::spellings(&parts.collect::<Vec<_>>().join("/")));
        names.dedup();
        let is_there = |answer: &io::Result<_>| {
            !answer.as_ref().is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
        };
        let Some(answer) = names.iter().map(|name| (self.0)(name)).find(is_there) else {
            return Ok(None);
        };
        let bytes = answer.map_err(Error::unreadable)?;
        limits::check_bytes("the file holds", bytes.len() as u64)?;
        input::refuse_lfs_pointer(&bytes)?;
        Ok(Some(bytes))
    }

    /// As [`read`](Self::read), for a file that has to be there.
    pub fn require(&self, path: &Path) -> Result<Vec<u8>> {
        self.read(path)?.ok_or_else(|| Error::unreadable(io::ErrorKind::NotFound.into()))
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Resolver")
    }
}
