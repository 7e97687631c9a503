//! All that differs between Linux and other Unix systems. Both are shortcuts, which macOS does without.

pub(crate) use system::SYNC_FILE_SYSTEM;
pub use system::Watch;

/// Makes everything durable that was written to the file system which holds this folder.
type SyncFileSystem = fn(&std::fs::File) -> std::io::Result<()>;

#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    use rustix::io::Errno;

    pub const SYNC_FILE_SYSTEM: Option<super::SyncFileSystem> = Some(|folder| Ok(rustix::fs::syncfs(folder)?));

    /// Learns that no node file was edited, without looking at each. The kernel's queue is read at the moment of
    /// asking, and not on a thread of its own, so an edit saved just before a call is never missed.
    pub struct Watch {
        queue: OwnedFd,
        folder: (u64, u64),
    }

    impl Watch {
        /// `None` if the folder is missing, or the system has no watches left.
        pub fn start(folder: &Path) -> Option<Self> {
            let identity = identity(folder)?;
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            inotify::add_watch(&queue, folder, WatchFlags::MODIFY | WatchFlags::ATTRIB).ok()?;
            Some(Self { queue, folder: identity })
        }

        /// Whether `folder` is still the one watched, and none of its files was written to since the last asking.
        pub fn was_quiet(&self, folder: &Path) -> bool {
            let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
            let mut events = inotify::Reader::new(&self.queue, &mut buffer);
            loop {
                match events.next() {
                    // Drafts, ours and editors', have hidden names. An event without a name is an overflow or the end.
                    Ok(event) if event.file_name().is_some_and(|name| name.to_bytes().starts_with(b".")) => {}
                    Err(Errno::AGAIN) => return identity(folder) == Some(self.folder),
                    _ => return false,
                }
            }
        }
    }

    fn identity(folder: &Path) -> Option<(u64, u64)> {
        folder.metadata().ok().map(|folder| (folder.dev(), folder.ino()))
    }
}

/// Elsewhere each file is synced by itself, and every call looks at every file, as a command does.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    pub const SYNC_FILE_SYSTEM: Option<super::SyncFileSystem> = None;

    pub enum Watch {}

    impl Watch {
        pub fn start(_: &Path) -> Option<Self> {
            None
        }

        pub fn was_quiet(&self, _: &Path) -> bool {
            match *self {}
        }
    }
}
