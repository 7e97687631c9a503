//! Starting a drain that outlives us.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launcher {
    /// Starts the `spor` that is installed beside this program.
    Background,
    /// Starts nothing: the caller drains for itself.
    Off,
}

impl Launcher {
    pub fn spor_program() -> io::Result<PathBuf> {
        // macOS gives the symlink that this program was started through, which may have no `spor` beside it.
        let this = std::env::current_exe()?;
        Ok(this.canonicalize().unwrap_or(this).with_file_name("spor"))
    }

    /// The drain runs in `cwd`, so that it finds the same graph and settings.
    pub fn start_drain(self, cwd: &Path) -> io::Result<Option<Child>> {
        if self == Self::Off {
            return Ok(None);
        }
        let mut drain = Command::new(Self::spor_program()?);
        drain.args(["drain", "--background"]).current_dir(cwd).process_group(0);
        drain.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Some)
    }
}
