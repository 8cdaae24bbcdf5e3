//! Writes a file whole or not at all: under a temporary name beside it, which one rename then makes its own.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A file named so would promise a format that it does not have.
const NOT_WRITTEN: [&str; 4] = ["gz", "zst", "xlsx", "parquet"];

/// The temporary files that exist, each with the thread that made it.
static UNFINISHED: Mutex<Vec<(ThreadId, PathBuf)>> = Mutex::new(Vec::new());

/// Why a path cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// It names a folder.
    #[error("it is a folder; give the name of a file")]
    Folder,
    /// A file is there that may not be changed.
    #[error("it is read-only")]
    ReadOnly,
    /// Its folder cannot be reached.
    #[error("there is no folder {}", .0.display())]
    NoFolder(PathBuf, #[source] io::Error),
    /// Its name ends as those of another format do.
    #[error("rf reads .{0} files but does not write them")]
    OtherFormat(&'static str),
    /// The system refused.
    #[error(transparent)]
    Io(io::Error),
}

/// What a path leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A pipe or a device, which must not be replaced.
    Stream(PathBuf),
    /// A regular file, present or not, at the end of any links.
    File(PathBuf),
}

impl Destination {
    /// Follows `path`, and refuses what must not be written.
    pub fn of(path: &Path) -> Result<Self, WriteError> {
        let is_named = |kind: &&str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(kind));
        if let Some(kind) = NOT_WRITTEN.into_iter().find(is_named) {
            return Err(WriteError::OtherFormat(kind));
        }
        match fs::metadata(path) {
            _ if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(WriteError::Folder);
            }
            Ok(found) if !found.is_file() => return Ok(Self::Stream(path.to_owned())),
            Ok(found) if found.permissions().readonly() => return Err(WriteError::ReadOnly),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(WriteError::Io(error)),
            _ => {}
        }
        let mut path = std::path::absolute(path).map_err(WriteError::Io)?;
        for _ in 0..MOST_LINKS {
            let Ok(target) = fs::read_link(&path) else { break };
            path.pop();
            path.push(target);
        }
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(WriteError::Folder)?;
        let folder = folder.canonicalize().map_err(|error| WriteError::NoFolder(folder.to_owned(), error))?;
        Ok(Self::File(folder.join(name)))
    }
}

/// Makes what `fill` writes the content of `path`. Even after a power cut, the file is the old one or the new.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> Result<(), WriteError> {
    let write_to = |file: &File| {
        let mut out = io::BufWriter::new(file);
        fill(&mut out).and_then(|()| io::Write::flush(&mut out))
    };
    let written = match Destination::of(path)? {
        Destination::Stream(path) => File::options().write(true).open(path).and_then(|file| write_to(&file)),
        Destination::File(path) => AtomicFile::create(&path).and_then(|new| {
            write_to(new.file())?;
            new.file().sync_all()?;
            new.commit()
        }),
    };
    written.map_err(WriteError::Io)
}

/// The next content of a file. Dropped without [`Self::commit`], it leaves no trace.
#[derive(Debug)]
pub struct AtomicFile {
    // Closed before the name is removed, as Windows needs.
    file: File,
    temporary: Temporary,
    path: PathBuf,
}

impl AtomicFile {
    /// An empty file, with the permissions that `path` has or would get.
    pub fn create(path: &Path) -> io::Result<Self> {
        let new = Self::beside(path, |name| File::create_new(name))?;
        if let Ok(earlier) = fs::metadata(path) {
            new.file.set_permissions(earlier.permissions())?;
        }
        Ok(new)
    }

    /// The content of `original`: a second name for it, or a copy on file systems that have no such thing.
    pub fn copy_of(original: &Path, path: &Path) -> io::Result<Self> {
        let link = |name: &Path| File::open(original).and_then(|file| fs::hard_link(original, name).map(|()| file));
        Self::beside(path, link).or_else(|_| {
            let mut copy = Self::create(path)?;
            io::copy(&mut File::open(original)?, &mut copy.file)?;
            copy.file.sync_all().map(|()| copy)
        })
    }

    fn beside(path: &Path, make: impl Fn(&Path) -> io::Result<File>) -> io::Result<Self> {
        // Made and listed under one lock, so that no file can slip past `discard_unfinished`.
        let make_listed = |name: &Path| {
            let (entry, mut list) = ((thread::current().id(), name.to_owned()), unfinished());
            list.reserve(1);
            make(name).inspect(|_| list.push(entry))
        };
        let mut names = tempfile::Builder::new();
        let made = names.prefix(".rf-").disable_cleanup(true).make_in(path.parent().unwrap_or(path), make_listed)?;
        let temporary = Temporary(made.path().to_owned());
        Ok(Self { file: made.into_file(), temporary, path: path.to_owned() })
    }

    /// Where to write.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Puts the file in its place. To outlast a power cut it must have been synced.
    pub fn commit(self) -> io::Result<()> {
        let Self { file, temporary, path } = self;
        drop(file);
        fs::rename(&temporary.0, path)
    }
}

#[derive(Debug)]
struct Temporary(PathBuf);

impl Drop for Temporary {
    fn drop(&mut self) {
        // Also after a rename, which does nothing if both names were already one file.
        let mut list = unfinished();
        fs::remove_file(&self.0).ok();
        list.retain(|(_, name)| *name != self.0);
    }
}

fn unfinished() -> MutexGuard<'static, Vec<(ThreadId, PathBuf)>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the temporary files of the `chosen` threads, which will never get to drop them. No new one is made while the
/// result is kept.
pub fn discard_unfinished(chosen: impl Fn(ThreadId) -> bool) -> Option<impl Sized> {
    // The thread that holds the lock may be the very one that cannot go on.
    let try_lock = |_| match UNFINISHED.try_lock() {
        Ok(list) => Some(list),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => {
            thread::sleep(Duration::from_millis(10));
            None
        }
    };
    let mut list = (0..200).find_map(try_lock)?;
    list.retain(|(thread, name)| !(chosen(*thread) && fs::remove_file(name).is_ok()));
    Some(list)
}
