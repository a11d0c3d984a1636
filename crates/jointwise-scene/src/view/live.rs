//! A page that follows its rebuilds.

use std::path::PathBuf;
use std::sync::Arc;

use jointwise_assets::plumbing::write_whole;

use super::{Page, html};
use crate::error::Source;
use crate::{Error, Severity};

/// A page on the disk that an open browser keeps up with, as `jointwise view --watch` writes it.
///
/// There is no server. A small script beside the page, `NAME.watch.js`, tells of the latest build
/// and of any error, and the page runs it a few times a second.
#[derive(Debug)]
pub struct LivePage {
    path: PathBuf,
    script: PathBuf,
    /// Of the page that was last written.
    build: Option<String>,
}

impl LivePage {
    /// Nothing is written yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { script: path.with_extension("watch.js"), path, build: None }
    }

    /// Replaces what is shown.
    ///
    /// # Errors
    /// As for [`Page::save`].
    pub fn show(&mut self, page: &Page) -> Result<(), Error> {
        self.write_page(&page.packed, &page.source)?;
        self.write_status(None, &page.source)
    }

    /// Shows `error` over the last good page, or over an empty one.
    ///
    /// # Errors
    /// As for [`Page::save`]; or `error` itself, if nothing was shown yet and the path holds a file
    /// that is no page. A scene that does not open has not named its files, and that may be one.
    pub fn show_error(&mut self, error: &Error) -> Result<(), Error> {
        if self.build.is_none() {
            if self.path.exists() && !html::is_page(&self.path) {
                return Err(error.clone());
            }
            self.write_page(&[], &error.source)?;
        }
        self.write_status(Some(&error.render(Severity::Error, false)), &error.source)
    }

    fn write_page(&mut self, packed: &[u8], source: &Arc<Source>) -> Result<(), Error> {
        let script = self.script.file_name().unwrap_or_default().as_encoded_bytes();
        write_whole(&self.path, html::PAGE, &source.inputs, |out| {
            html::write(out, packed, Some(script))
        })
        .map_err(|error| source.error(error))?;
        self.build = Some(html::build_of(packed));
        Ok(())
    }

    fn write_status(&self, error: Option<&str>, source: &Arc<Source>) -> Result<(), Error> {
        let status = html::status(self.build.as_deref().unwrap_or_default(), error);
        write_whole(&self.script, html::STATUS, &source.inputs, |out| {
            out.write_all(status.as_bytes())
        })
        .map_err(|error| source.error(error))
    }
}
