//! The one table in a zip or tar archive. It is unpacked as it is read, so the limits on a table bound an archive too.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::mpsc;

use zip::ZipArchive;
use zip::result::ZipError;

use super::source::Stream;
use super::{Fault, limits};

const CHUNK_BYTES: u64 = 256 << 10;

/// All of a stream, for a format that must be read out of order.
pub(super) fn hold(stream: impl Read) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    stream.take(limits::WORKBOOK_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::WORKBOOK_BYTES { Err(Fault::LargeWorkbook) } else { Ok(bytes) }
}

/// Whether a file in an archive or a folder may be a table: it is not hidden, a writer's bookkeeping, or a description.
pub(super) fn may_be_table(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    !(name.is_empty()
        || name.starts_with(['.', '_'])
        || matches!(stem, "readme" | "license" | "licence")
        || matches!(extension, "md" | "names" | "pdf"))
}

trait Seekable: Read + Seek + Send {}
impl<R: Read + Seek + Send> Seekable for R {}

/// A zip archive whose index has been read.
pub(super) struct Zip(ZipArchive<Box<dyn Seekable>>);

impl From<ZipError> for Fault {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => Self::while_unpacking("zip", error),
            ZipError::InvalidArchive(_) => Self::damaged("zip", error),
            _ => Self::Unsupported("a zip archive that is encrypted, or packed by another method than Deflate"),
        }
    }
}

impl Zip {
    pub fn open(stream: Stream, file: Option<&Path>) -> Result<Self, Fault> {
        let bytes: Box<dyn Seekable> = match file {
            Some(path) => Box::new(std::fs::File::open(path)?),
            None => Box::new(Cursor::new(hold(stream)?)),
        };
        Ok(Self(ZipArchive::new(bytes)?))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    /// The archive itself, still packed.
    #[cfg(feature = "xlsx")]
    pub fn into_bytes(self) -> Result<Vec<u8>, Fault> {
        let mut bytes = self.0.into_inner();
        bytes.rewind()?;
        hold(bytes)
    }

    pub fn into_table(mut self) -> Result<Stream, Fault> {
        if self.has("[Content_Types].xml") || self.has("META-INF/manifest.xml") {
            return Err(Fault::Unsupported("an office document"));
        }
        let mut tables = Vec::new();
        for index in 0..self.0.len() {
            let name = String::from_utf8_lossy(self.0.by_index_raw(index)?.name_raw()).into_owned();
            tables.extend(may_be_table(&name).then_some((index, name)));
        }
        match tables[..] {
            [] => Err(Fault::Empty),
            [(index, _)] => Ok(piped(move |out| out.copy("zip", self.0.by_index(index)?).map(drop))),
            _ => Err(Fault::SeveralTables { names: tables.into_iter().map(|(_, name)| name).collect() }),
        }
    }
}

/// A tar archive has no index, so a second table shows only after the first.
pub(super) fn table_in_tar(stream: Stream) -> Stream {
    piped(|out| {
        let damaged = |error| Fault::while_unpacking("tar", error);
        let allowance = Cell::new(limits::ARCHIVE_EXTRA_BYTES);
        let mut archive = tar::Archive::new(Metered { stream, allowance: &allowance });
        let mut names = Vec::new();
        for entry in archive.entries().map_err(damaged)? {
            let entry = entry.map_err(damaged)?;
            let (name, size) = (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.size());
            if entry.header().entry_type().is_file() && may_be_table(&name) {
                names.push(name);
                if names.len() > 1 {
                    return Err(Fault::SeveralTables { names });
                }
                allowance.set(allowance.get().saturating_add(size));
                if out.copy("tar", entry)? < size {
                    return Err(Fault::damaged("tar", "it ends inside a file"));
                }
            }
        }
        // The checksum of a compressed archive comes last.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(damaged)
    })
}

/// A stream that fails once it has given more than is allowed.
struct Metered<'a> {
    stream: Stream,
    allowance: &'a Cell<u64>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other(Fault::LargeArchive))?);
        Ok(length)
    }
}

/// What `produce` writes. An entry borrows its archive, so both live on a thread of their own.
fn piped(produce: impl FnOnce(&Inlet) -> Result<(), Fault> + Send + 'static) -> Stream {
    let (sender, chunks) = mpsc::sync_channel(2);
    std::thread::spawn(move || {
        let inlet = Inlet(sender);
        inlet.0.send(produce(&inlet).map(|()| Vec::new())).ok();
    });
    Box::new(Outlet { chunks: Some(chunks), chunk: Cursor::default() })
}

/// An empty chunk marks the end, so that a thread that dies cannot pass for a shorter table.
type Chunk = Result<Vec<u8>, Fault>;

struct Inlet(mpsc::SyncSender<Chunk>);

impl Inlet {
    fn copy(&self, format: &'static str, mut entry: impl Read) -> Result<u64, Fault> {
        let mut copied = 0;
        loop {
            let mut chunk = Vec::new();
            let read = entry.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk);
            match read.map_err(|error| Fault::while_unpacking(format, error))? {
                0 => return Ok(copied),
                length => copied += length as u64,
            }
            self.0.send(Ok(chunk)).map_err(|_| Fault::Io(io::ErrorKind::BrokenPipe.into()))?;
        }
    }
}

struct Outlet {
    chunks: Option<mpsc::Receiver<Chunk>>,
    chunk: Cursor<Vec<u8>>,
}

impl Read for Outlet {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64
            && let Some(chunks) = self.chunks.take()
        {
            let chunk = chunks.recv().map_err(io::Error::other)?.map_err(io::Error::other)?;
            self.chunks = (!chunk.is_empty()).then_some(chunks);
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}
