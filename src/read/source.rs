//! Where bytes come from, and what they are packed in. Formats are known by their first bytes, never by a file's name.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::Fault;

/// A file, standard input, or the bytes of a file in memory.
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

/// What a stream holds, once it is unpacked.
pub(super) enum Format {
    Text,
    #[cfg(feature = "parquet")]
    Parquet {
        /// Whether the source holds just this, so that its file can be read in place.
        bare: bool,
    },
    #[cfg(feature = "xlsx")]
    Workbook,
}

/// Takes off any compression, and tells what lies inside.
pub(super) fn unpack(stream: Stream) -> Result<(Format, Stream), Fault> {
    let (outside, stream) = peek(stream)?;
    let (inside, stream) = peek(match outside[..] {
        [0x1f, 0x8b, ..] => Box::new(Unpacker { format: "gzip", decoder: flate2::read::MultiGzDecoder::new(stream) }),
        // The second pattern is a skippable frame, which the parallel compressor writes first.
        #[cfg(feature = "zstd")]
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(Unpacker { format: "zstd", decoder: zstd::Decoder::new(stream)? })
        }
        _ => stream,
    })?;
    let unsupported = match inside[..] {
        // The byte after the magic number opens a Thrift structure, which no column name does.
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', 0x15..=0x19, ..] => return Ok((Format::Parquet { bare: inside == outside }, stream)),
        #[cfg(feature = "xlsx")]
        [b'P', b'K', 3, 4, ..] => return Ok((Format::Workbook, stream)),
        [b'P', b'A', b'R', b'1' | b'E', ..=0x1f, ..] if !inside[4].is_ascii_whitespace() => "Parquet of a kind",
        [b'P', b'K', ..=7, ..] => "a zip archive",
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => "packed in a way",
        [b'B', b'Z', b'h', _, b'1', b'A', ..] => "a bzip2 file",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "an xz file",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an old or encrypted workbook",
        [b'{', b'"', ..] | [b'[', b'{', b'"', ..] => "JSON, a format",
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => "an Arrow file",
        _ => return Ok((Format::Text, stream)),
    };
    Err(Fault::Unsupported(unsupported))
}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(8).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// A decoder whose complaints say that the data is damaged, unlike those of the system below it.
struct Unpacker<R> {
    format: &'static str,
    decoder: R,
}

impl<R: Read> Read for Unpacker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(Fault::damaged(self.format, error)),
        })
    }
}
