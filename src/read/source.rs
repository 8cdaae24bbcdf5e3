//! Where bytes come from.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// A file, a folder of files, standard input, or the bytes of a file in memory.
#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    bytes: Option<Arc<[u8]>>,
}

impl Source {
    /// The file at `path`; `-` is standard input.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), bytes: None }
    }

    /// The contents of a file, which messages call `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { path: name.into(), bytes: Some(bytes.into()) }
    }

    /// The path, unless this is standard input or lies in memory.
    pub fn path(&self) -> Option<&Path> {
        (self.bytes.is_none() && self.path != Path::new("-")).then_some(&self.path)
    }

    /// The path, if it leads to a file that can be opened twice and read in any order.
    pub(super) fn regular_file(&self) -> Option<&Path> {
        self.path().filter(|path| path.is_file())
    }

    pub(super) fn open(&self) -> io::Result<Stream> {
        Ok(match (&self.bytes, self.path()) {
            (Some(bytes), _) => Box::new(Cursor::new(bytes.clone())),
            (_, Some(path)) => Box::new(File::open(path)?),
            _ => Box::new(io::stdin()),
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path == Path::new("-") { f.write_str("standard input") } else { self.path.display().fmt(f) }
    }
}

pub(super) type Stream = Box<dyn Read + Send>;

/// A copy of what a pipe gave, for when it has to be read a second time.
#[derive(Clone, Default)]
pub(super) struct Recording(Arc<Mutex<Vec<u8>>>);

impl Recording {
    /// Opens `source`, and records it unless it can simply be opened again.
    pub fn open(&self, source: &Source) -> io::Result<Stream> {
        let stream = source.open()?;
        let repeatable = source.bytes.is_some() || source.regular_file().is_some();
        Ok(if repeatable { stream } else { Box::new(Recorder { stream, recording: self.clone() }) })
    }

    /// A source with the same bytes as the one that was opened and read to its end.
    pub fn replay(&self, source: &Source) -> Source {
        let bytes = std::mem::take(&mut *self.0.lock().expect("recording never panics"));
        if bytes.is_empty() { source.clone() } else { Source { path: source.path.clone(), bytes: Some(bytes.into()) } }
    }
}

struct Recorder {
    stream: Stream,
    recording: Recording,
}

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        self.recording.0.lock().expect("recording never panics").extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
