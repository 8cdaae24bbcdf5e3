//! Where a command's output goes. A file is written whole or not at all, and is never one of the inputs.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::atomic_file::{AtomicFile, Destination, WriteError};
use crate::read::expand;
use anyhow::{Context, Result, bail};
use same_file::Handle;

use super::Usage;

pub struct Output {
    name: String,
    /// `None` is standard output.
    destination: Option<Destination>,
}

impl Output {
    /// Standard output, or the file at `path`. It is checked now, so that a long job does not fail at its end.
    pub fn new(path: Option<&Path>, inputs: &[impl AsRef<Path>]) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(Self { name: "standard output".to_owned(), destination: None });
        };
        let name = path.display().to_string();
        if let Some(input) = inputs.iter().flat_map(expand).find(|input| is_same_file(path, input)) {
            let input = if input == Path::new("-") { "standard input" } else { "an input" };
            bail!(Usage(format!("{name} is {input} of this command, and would be overwritten; choose another output")));
        }
        let context = || format!("cannot write {name}");
        let destination = match Destination::of(path) {
            Err(error @ WriteError::OtherFormat(_)) => bail!(Usage(format!("{error}; choose another name for {name}"))),
            _ if is_stdout(path) => None,
            destination => Some(destination.with_context(context)?),
        };
        if let Some(Destination::File(path)) = &destination {
            AtomicFile::create(path).with_context(context)?;
        }
        Ok(Self { name, destination })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_stdout(&self) -> bool {
        self.destination.is_none()
    }

    /// The regular file that it replaces, at the end of any links.
    pub fn file(&self) -> Option<&Path> {
        if let Some(Destination::File(path)) = &self.destination { Some(path) } else { None }
    }

    /// Whether both would write to one place.
    pub fn collides_with(&self, other: &Self) -> bool {
        self.destination == other.destination && !matches!(self.destination, Some(Destination::Stream(_)))
    }

    /// Writes what `fill` writes, and returns how many bytes that was.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<u64> {
        self.write_then(fill, |new| new.commit().with_context(|| format!("cannot write {}", self.name)))
    }

    /// As [`Self::write`], but a regular file is handed to `commit` once it is whole.
    pub fn write_then(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
        commit: impl FnOnce(AtomicFile) -> Result<()>,
    ) -> Result<u64> {
        let context = || format!("cannot write {}", self.name);
        let write_to = |out: &mut dyn Write| {
            let mut out = BufWriter::new(Counted { out, bytes: 0 });
            // An error from reading names its own file. One straight from the system can only be ours.
            let result = fill(&mut out).and_then(|()| Ok(out.flush()?));
            result.map_err(|error| {
                if error.chain().count() == 1 && error.is::<io::Error>() { error.context(context()) } else { error }
            })?;
            Ok(out.get_ref().bytes)
        };
        match &self.destination {
            None => write_to(&mut io::stdout().lock()),
            Some(Destination::Stream(path)) => {
                write_to(&mut File::options().write(true).open(path).with_context(context)?)
            }
            Some(Destination::File(path)) => {
                let new = AtomicFile::create(path).with_context(context)?;
                let bytes = write_to(&mut new.file())?;
                commit(new).map(|()| bytes)
            }
        }
    }
}

/// Opening a named pipe would wait for a reader, so of those only the standard name is recognised.
fn is_stdout(path: &Path) -> bool {
    path == Path::new("/dev/stdout")
        || path.is_file() && Handle::from_path(path).is_ok_and(|file| Handle::stdout().is_ok_and(|out| out == file))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let handle = |path: &Path| match path.to_str() {
        Some("-") => Handle::stdin().ok(),
        _ => path.is_file().then(|| Handle::from_path(path).ok())?,
    };
    handle(one).is_some_and(|one| Some(one) == handle(other))
}

struct Counted<'a> {
    out: &'a mut dyn Write,
    bytes: u64,
}

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&written| self.bytes += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
