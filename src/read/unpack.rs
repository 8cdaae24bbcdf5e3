//! What bytes are packed in, and what lies inside. Formats are known by their first bytes, never by a file's name.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::GzDecoder;

use super::archive::{self, Zip};
use super::source::{Stream, read_some};
use super::{Fault, arff};

/// Enough for a `.tar.gz` of a `.csv.gz`, and an end for an archive that holds itself.
const MOST_LAYERS: usize = 4;
/// Up to the mark in a tar header.
const MAGIC_BYTES: usize = 265;
/// How far into a file's comments ARFF's first keyword is looked for.
const COMMENT_BYTES: usize = 1 << 20;
/// What a pipe holds.
const PEEK_BYTES: usize = 64 << 10;

/// What a stream holds, once it is unpacked.
pub(super) enum Contents {
    Text(Stream),
    Arff(Stream),
    /// With the file, if that holds just this and so can be read in place.
    #[cfg(feature = "parquet")]
    Parquet(Stream, Option<std::path::PathBuf>),
    #[cfg(feature = "xlsx")]
    Workbook(super::workbook::Kind, Vec<u8>),
}

/// Takes off all compression and archives. `file` has the same bytes as the stream.
pub(super) fn unpack(mut packed: Stream, mut file: Option<&Path>) -> Result<Contents, Fault> {
    for _ in 0..=MOST_LAYERS {
        let (start, stream) = peek(packed, |start| start.len() >= MAGIC_BYTES || is_text_line(start))?;
        let start = &start[..start.len().min(MAGIC_BYTES)];
        packed = match start[..] {
            [0x1f, 0x8b, ..] => {
                labelled("gzip", Members(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, stream)))))
            }
            // The second pattern is a skippable frame, which the parallel compressor writes first.
            #[cfg(feature = "zstd")]
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                let mut decoder = zstd::Decoder::new(stream)?;
                // The longest window that the compressor offers.
                decoder.window_log_max(if cfg!(target_pointer_width = "64") { 31 } else { 30 })?;
                labelled("zstd", decoder)
            }
            // The byte after the magic number opens a Thrift structure, which no column name does.
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', 0x15..=0x19, ..] => {
                return Ok(Contents::Parquet(stream, file.map(Path::to_owned)));
            }
            #[cfg(feature = "xlsx")]
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Ok(Contents::Workbook(super::workbook::Kind::Xls, archive::hold(stream)?));
            }
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
                let zip = Zip::open(stream, file)?;
                #[cfg(feature = "xlsx")]
                if let Some(kind) = super::workbook::Kind::of(&zip) {
                    return Ok(Contents::Workbook(kind, zip.into_bytes()?));
                }
                zip.into_table()?
            }
            _ if matches!(start.get(257..), Some(b"ustar\x0000" | b"ustar  \0")) => archive::table_in_tar(stream),
            _ => return text(start, stream),
        };
        file = None;
    }
    Err(Fault::Unsupported("an archive within archives"))
}

fn text(start: &[u8], stream: Stream) -> Result<Contents, Fault> {
    if let Some(format) = foreign(start) {
        return Err(Fault::Unsupported(format));
    }
    let may_be_arff = matches!(arff::without_bom(start).trim_ascii_start(), [b'%' | b'@', ..]);
    let (start, stream) =
        peek(stream, |start| !may_be_arff || start.len() >= COMMENT_BYTES || arff::is_past_comments(start))?;
    Ok(if arff::is_arff(&start) { Contents::Arff(stream) } else { Contents::Text(stream) })
}

/// The name of a format that is not read.
fn foreign(start: &[u8]) -> Option<&'static str> {
    const MARKS: [(&[u8], &str); 21] = [
        (b"\x28\xb5\x2f\xfd", "a zstd file"),
        (b"\xd0\xcf\x11\xe0", "an .xls workbook"),
        (b"\xfd7zXZ", "an xz file"),
        (b"7z\xbc\xaf", "a 7z archive"),
        (b"Rar!\x1a", "a RAR archive"),
        (b"\x04\x22\x4d\x18", "an LZ4 file"),
        (b"\x1f\x9d", "a .Z file"),
        (b"ARROW1\0", "an Arrow or Feather file"),
        (b"Obj\x01", "an Avro file"),
        (b"\x89HDF", "an HDF5 file"),
        (b"\x93NUMPY", "a NumPy array"),
        (b"SQLite format 3\0", "an SQLite database"),
        (b"$FL2@(#)", "an SPSS file"),
        (b"$FL3@(#)", "an SPSS file"),
        (b"<stata_dta>", "a Stata file"),
        (b"\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60", "a SAS file"),
        (b"HEADER RECORD*******", "a SAS transport file"),
        (b"X\n\0\0\0", "an R data file"),
        (b"MATLAB 5.0 MAT", "a MATLAB file"),
        (b"%PDF-", "a PDF document"),
        (b"<?xml ", "an XML document"),
    ];
    let text = || start.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase);
    let opens = |marks: &[&str]| marks.iter().any(|mark| text().take(mark.len()).eq(mark.bytes()));
    Some(match start {
        [b'P', b'A', b'R', b'1' | b'E', next @ ..=0x1f, ..] if !next.is_ascii_whitespace() => {
            if start[3] == b'E' {
                "an encrypted Parquet file"
            } else {
                "a Parquet file"
            }
        }
        [b'P', b'K', 7, 8, ..] => "one part of a split zip archive",
        [b'B', b'Z', b'h', _, b'1', b'A', ..] => "a bzip2 file",
        [b'O', b'R', b'C', next, ..] if !next.is_ascii_graphic() && start.contains(&0) => "an ORC file",
        [b'R', b'D', b'X', _, b'\n', b'X', ..] => "an R data file",
        [0x80, 2..=5, ..] => "a Python pickle",
        _ if opens(&["[{\""]) => "a JSON array rather than JSON lines",
        _ if opens(&["<!doctypehtml", "<html"]) => "a web page",
        _ => MARKS.iter().find(|(mark, _)| start.starts_with(mark))?.1,
    })
}

/// Reads until the start of a stream `is_enough`, and puts that back.
fn peek(mut stream: Stream, is_enough: impl Fn(&[u8]) -> bool) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    while !is_enough(&start) && read_some(&mut stream, PEEK_BYTES, &mut start)? > 0 {}
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// Whether a line of text has ended. No packed format starts so, and an open pipe may hold no more.
fn is_text_line(start: &[u8]) -> bool {
    let is_utf16 = matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    start.contains(&b'\n')
        && (is_utf16 || start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()))
}

/// The members of a gzip file. Like `gzip` itself, it passes over the zeros that fill a last block.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let has_more = !rest.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

fn labelled(format: &'static str, decoder: impl Read + Send + 'static) -> Stream {
    Box::new(Labelled { format, decoder })
}

/// A decoder whose complaints name its format.
struct Labelled<R> {
    format: &'static str,
    decoder: R,
}

impl<R: Read> Read for Labelled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| io::Error::other(Fault::while_unpacking(self.format, error)))
    }
}
