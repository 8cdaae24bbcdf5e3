//! Cuts a stream of text into blocks of whole records. It is the serial part of reading, so it only looks for quotes
//! and line ends; decoding waits for the thread that takes the block.

use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memrchr2};

use super::quotes;
use crate::read::limits::RECORD_BYTES;
use crate::read::source::Stream;
use crate::read::{Encoding, Error, Fault};

/// The least text from which a layout is settled.
const HEAD_BYTES: usize = 64 << 10;

/// Whole records that end in a line end.
pub(super) struct Block {
    pub file: Arc<str>,
    pub bytes: Vec<u8>,
    pub first_line: usize,
    pub lines: usize,
    encoding: Encoding,
}

impl Block {
    pub fn decode(&self) -> Result<Cow<'_, str>, Error> {
        let decode = |bytes| self.encoding.0.decode_without_bom_handling_and_without_replacement(bytes);
        decode(&self.bytes).ok_or_else(|| {
            let end = line_end(&self.bytes);
            let lines_above = self.bytes.split(|&byte| byte == end).take_while(|line| decode(line).is_some()).count();
            Fault::Undecodable(self.encoding).at(&self.file, self.first_line + lines_above)
        })
    }
}

/// The first lines of what is left of a stream.
pub(super) struct Head {
    pub text: String,
    pub lines: usize,
    /// Whether nothing follows.
    pub is_all: bool,
}

/// The byte by which lines are counted: a carriage return only where there is no line feed.
pub(super) fn line_end(text: &[u8]) -> u8 {
    if memchr(b'\n', text).is_some() { b'\n' } else { b'\r' }
}

fn count_lines(text: &[u8]) -> usize {
    memchr_iter(line_end(text), text).count()
}

pub(super) struct Blocks {
    file: Arc<str>,
    stream: Stream,
    /// Bytes that have been read but not handed out. They start at a record.
    pending: Vec<u8>,
    at_end: bool,
    /// The line on which `pending` starts.
    line: usize,
    /// `None` for as long as all text has been ASCII.
    encoding: Option<Encoding>,
    likely_encoding: Option<Encoding>,
}

impl Blocks {
    /// `likely` is taken in place of a guess, should the text not be UTF-8.
    pub fn new(file: Arc<str>, stream: Stream, given: Option<Encoding>, likely: Option<Encoding>) -> Self {
        let foreign = given.map(|given| given.0).filter(|&given| given != UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(foreign).bom_override(true).strip_bom(true).utf8_passthru(foreign.is_none());
        let (stream, encoding) = (Box::new(decoder.build(stream)), given.map(|_| Encoding(UTF_8)));
        Self { file, stream, pending: Vec::new(), at_end: false, line: 1, encoding, likely_encoding: likely }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn guessed_encoding(&self) -> Option<Encoding> {
        self.encoding.filter(|encoding| encoding.0 != UTF_8)
    }

    /// Reads until `length` bytes are pending or the stream ends. At the end, the last line gets its line end.
    fn fill(&mut self, length: usize) -> Result<(), Error> {
        let wanted = length.saturating_sub(self.pending.len());
        if wanted == 0 || self.at_end {
            return Ok(());
        }
        self.pending.reserve_exact(wanted);
        let read = self.stream.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        self.at_end = read.map_err(|error| Fault::from(error).of(&self.file))? < wanted;
        if self.at_end && !matches!(self.pending.last(), None | Some(b'\n' | b'\r')) {
            self.pending.push(line_end(&self.pending));
        }
        Ok(())
    }

    /// Reads ever more, from `length` up to the limit on a record, until `find` finds its end in what is pending.
    fn fill_until(&mut self, mut length: usize, find: impl Fn(&[u8]) -> Option<usize>) -> Result<usize, Error> {
        loop {
            self.fill(length)?;
            if self.at_end && self.pending.len() <= length {
                return Ok(self.pending.len());
            }
            match find(&self.pending[..length]) {
                Some(end) => return Ok(end),
                None if length >= RECORD_BYTES => return Err(Fault::LongRecord.at(&self.file, self.line)),
                None => length = (2 * length).min(RECORD_BYTES),
            }
        }
    }

    /// The start of what is left: enough lines to settle a layout from, however long they are.
    pub fn head(&mut self) -> Result<Head, Error> {
        self.fill(HEAD_BYTES)?;
        let controls = self.pending.iter().take(1024).filter(|byte| matches!(byte, 0 | 2..=8 | 14..=25)).count();
        if controls > 2 && controls * 20 > self.pending.len().min(1024) {
            return Err(Fault::Binary.of(&self.file));
        }
        let end = self.fill_until(HEAD_BYTES, |text| {
            let wanted = match text.len() {
                RECORD_BYTES => 0,
                length if length >= RECORD_BYTES / 8 => 3,
                _ => 12,
            };
            let mut filled_lines =
                memchr2_iter(b'\n', b'\r', text).filter(|&end| end > 0 && !b"\r\n".contains(&text[end - 1]));
            filled_lines.nth(wanted).and(memrchr2(b'\n', b'\r', text)).map(|last| last + 1)
        })?;
        let encoding = self.settle_encoding(end);
        let text = encoding.0.decode_without_bom_handling(&self.pending[..end]).0.into_owned();
        Ok(Head { lines: count_lines(text.as_bytes()), text, is_all: self.at_end && end == self.pending.len() })
    }

    /// The encoding of the next `length` bytes. ASCII fits every encoding, so the first other text settles it.
    fn settle_encoding(&mut self, length: usize) -> Encoding {
        let text = &self.pending[..length];
        if self.encoding.is_none() && !text.is_ascii() {
            let is_utf8 = encoding_rs::Encoding::utf8_valid_up_to(text) == length;
            self.encoding =
                Some(if is_utf8 { Encoding(UTF_8) } else { self.likely_encoding.unwrap_or_else(|| guess(text)) });
        }
        self.encoding.unwrap_or(Encoding(UTF_8))
    }

    pub fn skip_lines(&mut self, lines: usize) -> Result<(), Error> {
        let first_line = |text: &[u8]| {
            let end = memchr2(b'\n', b'\r', text)?;
            Some(end + if text[end] == b'\r' && *text.get(end + 1)? == b'\n' { 2 } else { 1 })
        };
        for _ in 0..lines {
            let searched = self.fill_until(256, first_line)?;
            if searched == 0 {
                break;
            }
            self.pending.drain(..first_line(&self.pending).unwrap_or(searched));
            self.line += 1;
        }
        Ok(())
    }

    /// Skips past so many carriage returns and line feeds of the head. Unlike an offset, that count is the same in the
    /// bytes as in the decoded and squeezed text.
    pub fn skip_breaks(&mut self, breaks: usize) {
        let mut end = memchr2_iter(b'\n', b'\r', &self.pending).take(breaks).last().map_or(0, |last| last + 1);
        end += usize::from(end > 0 && self.pending[end - 1..].starts_with(b"\r\n"));
        self.line += count_lines(&self.pending[..end]);
        self.pending.drain(..end);
    }

    /// The next block: at most `length` bytes, unless its first record is longer.
    pub fn next(&mut self, delimiter: u8, length: usize) -> Result<Option<Block>, Error> {
        let end = self.fill_until(length.clamp(1, RECORD_BYTES), |text| quotes::whole_records(text, delimiter))?;
        if end == 0 {
            return Ok(None);
        }
        let encoding = self.settle_encoding(end);
        let rest = self.pending.split_off(end);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let block =
            Block { file: self.file.clone(), first_line: self.line, lines: count_lines(&bytes), bytes, encoding };
        self.line += block.lines;
        Ok(Some(block))
    }
}

fn guess(text: &[u8]) -> Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&text[..text.len().min(encoding_rs::Encoding::ascii_valid_up_to(text) + HEAD_BYTES)], false);
    Encoding(detector.guess(None, Utf8Detection::Deny))
}
