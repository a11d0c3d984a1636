//! Ending on a signal without leaving a temporary file.

use std::io::IsTerminal;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Makes the signals that end a process remove the temporary files of saves first, and a file size
/// limit fail the write.
pub fn install() {
    let caught = [SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ]
        .into_iter()
        .chain((!outlives_hangup()).then_some(SIGHUP));
    let Ok(mut signals) = Signals::new(caught) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            jointwise_scene::abandon_saves(|| _ = emulate_default_handler(signal));
        }
    });
}

/// Whether it runs under `nohup`, which catching the signal would undo. Only Linux tells; elsewhere
/// `nohup` shows in that standard error is no terminal.
fn outlives_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.map_or(!std::io::stderr().is_terminal(), |mask| mask >> (SIGHUP - 1) & 1 == 1)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;
    use std::time::Duration;

    use jointwise_assets::plumbing::{GLB, write_whole};

    use super::*;

    /// Runs itself again as a process, which signals itself in the middle of a write.
    #[test]
    fn a_signal_leaves_the_earlier_file_and_no_other() {
        const SIGNAL: &str = "JOINTWISE_TEST_SIGNAL";
        if let Ok(signal) = std::env::var(SIGNAL) {
            install();
            let written = write_whole("out.glb", GLB, &[], |out| {
                out.write_all(&[0; 1 << 20])?;
                let signal = signal.parse().unwrap();
                signal_hook::low_level::raise(signal)?;
                let is_ignored = signal == SIGHUP && outlives_hangup();
                std::thread::sleep(Duration::from_secs(if is_ignored { 0 } else { 60 }));
                Ok(())
            });
            return written.unwrap();
        }
        let run = |prelude: &str, signal: i32| {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("out.glb");
            fs::write(&path, "earlier").unwrap();
            let mut again = Command::new("sh");
            again.args(["-c", &format!("ulimit -c 0; {prelude} exec \"$0\" a_signal_leaves")]);
            again.arg(std::env::current_exe().unwrap()).current_dir(folder.path());
            let ended = again.env(SIGNAL, signal.to_string()).output().unwrap();
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
            (ended.status.signal(), fs::read(path).unwrap().len())
        };
        // A process cannot heed a hangup that its parent ignores.
        let hangup = (!outlives_hangup()).then_some(SIGHUP);
        for signal in [SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hangup) {
            assert_eq!(run("", signal), (Some(signal), "earlier".len()));
        }
        assert_eq!(run("trap '' HUP;", SIGHUP), (None, 1 << 20));
    }
}
