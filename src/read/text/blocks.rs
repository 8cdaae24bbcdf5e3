//! Cuts a stream of text into blocks of whole records. It is the serial part of reading, so it only looks for quotes
//! and line ends; decoding waits for the thread that takes the block.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memrchr, memrchr2};

use super::inflow::{Inflow, Stop};
use crate::read::file::Job;
use crate::read::limits::RECORD_BYTES;
use crate::read::part::Part;
use crate::read::source::Stream;
use crate::read::{Encoding, Error, Fault, ReadOptions};
use crate::table::Place;

/// The least text from which a layout is settled.
pub(super) const HEAD_BYTES: usize = 64 << 10;
/// How long a pipe may pause before what it has given so far must do for that.
const HEAD_PATIENCE: Duration = Duration::from_millis(1);

/// Whole records that end in a line end.
pub(super) struct Block {
    pub file: Arc<str>,
    pub bytes: Vec<u8>,
    pub first_line: usize,
    pub lines: usize,
    encoding: Encoding,
}

impl Block {
    /// The text, and whether it is damaged. Only if it `may_be`, it then has U+FFFD for what is not valid.
    pub fn decode(&self, may_be: bool) -> Result<(Cow<'_, str>, bool), Error> {
        let decode = |bytes| self.encoding.0.decode_without_bom_handling(bytes);
        let (text, is_damaged) = decode(&self.bytes);
        if is_damaged && !may_be {
            let end = line_end(&self.bytes);
            return Err(
                self.undecodable(self.bytes.split(|&byte| byte == end).take_while(|line| !decode(line).1).count())
            );
        }
        Ok((text, is_damaged))
    }

    pub fn job(self, read: impl FnOnce(&Self) -> Result<Part, Error> + Send + 'static) -> Job {
        Job { rows: self.lines, bytes: self.bytes.len(), run: Box::new(move || read(&self)) }
    }

    pub fn undecodable(&self, lines_above: usize) -> Error {
        Fault::Undecodable(self.encoding).at(&self.file, self.first_line + lines_above)
    }

    pub fn place(&self, lines_above: usize) -> Place {
        Place { file: Some(self.file.clone()), line: self.first_line + lines_above, in_text: true }
    }
}

/// The first lines of what is left of a stream.
#[derive(Clone)]
pub(super) struct Head {
    pub text: String,
    pub lines: usize,
    /// Whether nothing follows.
    pub is_all: bool,
    /// Whether it is short because a pipe has paused.
    pub is_paused: bool,
}

/// The byte by which lines are counted: a carriage return only where there is no line feed.
pub(super) fn line_end(text: &[u8]) -> u8 {
    if memchr(b'\n', text).is_some() { b'\n' } else { b'\r' }
}

fn count_lines(text: &[u8]) -> usize {
    memchr_iter(line_end(text), text).count()
}

pub(super) struct Blocks {
    pub file: Arc<str>,
    inflow: Inflow,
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
    pub fn new(file: Arc<str>, stream: Stream, options: &ReadOptions, likely: Option<Encoding>) -> Result<Self, Error> {
        let given = options.encoding;
        let foreign = given.map(|given| given.0).filter(|&given| given != UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(foreign).bom_override(true).strip_bom(true).utf8_passthru(foreign.is_none());
        let (stream, encoding) = (Box::new(decoder.build(stream)), given.map(|_| Encoding(UTF_8)));
        let inflow = if options.prompt { Inflow::watched(stream) } else { Ok(Inflow::Steady(stream)) };
        let inflow = inflow.map_err(|error| Fault::from(error).of(&file))?;
        Ok(Self { file, inflow, pending: Vec::new(), at_end: false, line: 1, encoding, likely_encoding: likely })
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn guessed_encoding(&self) -> Option<Encoding> {
        self.encoding.filter(|encoding| encoding.0 != UTF_8)
    }

    /// Reads until `length` bytes are pending or the stream ends, unless a pipe pauses first, which gives `true`. At the
    /// end, the last line gets its line end.
    fn fill(&mut self, length: usize, patience: Option<Duration>) -> Result<bool, Error> {
        if self.pending.len() >= length || self.at_end {
            return Ok(false);
        }
        let stop = self.inflow.fill(&mut self.pending, length, patience);
        let stop = stop.map_err(|error| Fault::from(error).of(&self.file))?;
        self.at_end = stop == Stop::Ended;
        if self.at_end && !matches!(self.pending.last(), None | Some(b'\n' | b'\r')) {
            self.pending.push(line_end(&self.pending));
        }
        Ok(stop == Stop::Paused)
    }

    /// Waits for a paused pipe to give more, or to end.
    pub fn wait(&mut self) -> Result<(), Error> {
        self.fill(self.pending.len() + 1, None).map(drop)
    }

    /// Reads ever more, from `length` up to the limit on a record, until `find` finds its end in what is pending.
    /// It is told whether a pipe has paused there, and so is the caller.
    fn fill_until(
        &mut self,
        mut length: usize,
        patience: Duration,
        find: impl Fn(&[u8], bool) -> Option<usize>,
    ) -> Result<(usize, bool), Error> {
        loop {
            let is_paused = self.fill(length, Some(patience))?;
            if self.at_end && self.pending.len() <= length {
                return Ok((self.pending.len(), false));
            }
            match find(&self.pending[..length.min(self.pending.len())], is_paused) {
                Some(end) => return Ok((end, is_paused)),
                None if is_paused => self.wait()?,
                None if length >= RECORD_BYTES => return Err(Fault::LongRecord.at(&self.file, self.line)),
                None => length = (2 * length).min(RECORD_BYTES),
            }
        }
    }

    /// Whether this is a pipe in which `whole_records` finds none, and which gives nothing more for so long.
    pub fn is_quiet(
        &mut self,
        patience: Duration,
        whole_records: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<bool, Error> {
        while matches!(self.inflow, Inflow::Watched(_))
            && !self.at_end
            && self.pending.len() < RECORD_BYTES
            && whole_records(&self.pending).is_none()
        {
            if self.fill(self.pending.len() + 1, Some(patience))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The start of what is left: about `length` bytes, and enough lines to settle a layout from, however long they are.
    pub fn head(&mut self, length: usize) -> Result<Head, Error> {
        // A reader of byte-order marks hands the first three bytes over alone.
        while self.fill(length, Some(Duration::ZERO))? && self.pending.len() <= 3 && !self.pending.contains(&b'\n') {
            self.wait()?;
        }
        let controls = self.pending.iter().take(1024).filter(|byte| matches!(byte, 0 | 2..=8 | 14..=25)).count();
        if controls > 2 && controls * 20 > self.pending.len().min(1024) {
            return Err(Fault::Binary.of(&self.file));
        }
        let (end, is_paused) = self.fill_until(length, HEAD_PATIENCE, |text, is_paused| {
            if is_paused {
                return memrchr(b'\n', text).map(|last| last + 1);
            }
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
        let is_all = self.at_end && end == self.pending.len();
        Ok(Head { lines: count_lines(text.as_bytes()), text, is_all, is_paused })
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
            let (searched, _) = self.fill_until(256, Duration::ZERO, |text, _| first_line(text))?;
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
    pub fn next(
        &mut self,
        length: usize,
        whole_records: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<Option<Block>, Error> {
        let (end, _) = self.fill_until(length.clamp(1, RECORD_BYTES), Duration::ZERO, |text, _| whole_records(text))?;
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
