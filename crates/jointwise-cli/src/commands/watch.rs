//! `jointwise view --watch`.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jointwise_assets::plumbing::as_stored;
use jointwise_scene::LivePage;

use super::Result;
use super::output::{Console, shown, tell};
use super::page::{build, check_output, open_browser, report};
use crate::args::View;

/// Asking works on every file system, and sees a file that an editor replaces or has yet to write.
const POLL: Duration = Duration::from_millis(100);

/// How far a file's times may lag behind the clock.
const TICK: Duration = Duration::from_millis(10);

/// Runs until it is interrupted, unless the first write fails.
pub fn run(args: &View, console: &mut Console) -> Result<()> {
    check_output(args)?;
    let mut live = LivePage::new(&args.output);
    let mut stamps = Stamps::default();
    rebuild(args, &mut live, &mut stamps, console)?;
    if args.open {
        open_browser(args, console);
    }
    tell(&format!("Watching {} and its files. Ctrl-C stops.", shown(&args.input.file)));
    loop {
        stamps.wait_for_change();
        if let Err(error) = rebuild(args, &mut live, &mut stamps, console) {
            console.fail(&error);
        }
    }
}

/// Bad input is shown over the last good page. Only a failed write is an error.
fn rebuild(
    args: &View,
    live: &mut LivePage,
    stamps: &mut Stamps,
    console: &mut Console,
) -> Result<()> {
    // Before the read, so that a change during the build is seen.
    stamps.0.entry(as_stored(&args.input.file)).or_insert_with_key(|path| stamp(path));
    let started = SystemTime::now() - TICK;
    match build(args, console) {
        Ok((page, inputs)) => {
            stamps.add(&inputs, started);
            stamps.0.retain(|path, _| inputs.contains(path));
            live.show(&page)?;
            report(&args.output)
        }
        Err(error) => {
            stamps.add(error.inputs(), started);
            live.show_error(&error)?;
            console.fail(&error);
            Ok(())
        }
    }
}

/// When a file was last changed or put there, and how long it is, if it exists.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default, PartialEq)]
struct Stamps(BTreeMap<PathBuf, Stamp>);

impl Stamps {
    /// For the files that a build has turned out to read. One that has changed since that `started`
    /// may have been read too early, so it gets a stamp that no longer fits.
    fn add(&mut self, paths: &[PathBuf], started: SystemTime) {
        for path in paths {
            self.0.entry(path.clone()).or_insert_with(|| stamp(path).filter(|it| it.0 < started));
        }
    }

    /// Returns once the files have changed and then stood still, so that none is half written.
    fn wait_for_change(&mut self) {
        let mut has_changed = false;
        loop {
            std::thread::sleep(POLL);
            let now = Self(self.0.keys().map(|path| (path.clone(), stamp(path))).collect());
            if now == *self && has_changed {
                return;
            }
            has_changed |= now != *self;
            *self = now;
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = as_stored(path).metadata().ok()?;
    Some((changed(&metadata)?, metadata.len()))
}

/// A file that is moved or copied into place may keep its time of modification, but not this one.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since =
        Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since)
}

#[cfg(not(unix))]
fn changed(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok().max(metadata.created().ok())
}
