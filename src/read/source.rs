//! Where bytes come from.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use glob::MatchOptions;

/// A file, a folder or a pattern of files, standard input, or the bytes of a file in memory.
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

    /// Whether its bytes come when another program writes them, and only once.
    pub(super) fn is_pipe(&self) -> bool {
        self.bytes.is_none() && self.regular_file().is_none()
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

/// The paths that a pattern such as `data/*.csv` stands for, as a Unix shell lists them. A path that exists, or that
/// matches nothing, stands for itself.
pub fn expand(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let (path, options) = (path.as_ref(), MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() });
    let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists());
    let matches = pattern.and_then(|pattern| glob::glob_with(pattern, options).ok()).into_iter().flatten();
    // A folder that cannot be listed stays in, so that it gets an error instead of leaving a shorter table.
    let found = Vec::from_iter(matches.map(|found| found.unwrap_or_else(|error| error.path().to_owned())));
    if found.is_empty() { vec![path.to_owned()] } else { found }
}

pub(super) type Stream = Box<dyn Read + Send>;

/// Appends what one read gives, up to `most` bytes, and returns how many: none at the end.
pub(super) fn read_some(stream: &mut Stream, most: usize, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let start = bytes.len();
    bytes.resize(start + most, 0);
    loop {
        match stream.read(&mut bytes[start..]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            read => return read.inspect(|length| bytes.truncate(start + length)),
        }
    }
}

/// A copy of what a pipe gave, for when it has to be read a second time.
#[derive(Clone, Default)]
pub(super) struct Recording(Arc<Mutex<Vec<u8>>>);

impl Recording {
    /// Opens `source`, and records it unless it can simply be opened again.
    pub fn open(&self, source: &Source) -> io::Result<Stream> {
        let stream = source.open()?;
        Ok(if source.is_pipe() { Box::new(Recorder { stream, recording: self.clone() }) } else { stream })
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
