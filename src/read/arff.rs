//! Weka's ARFF. It is rewritten as CSV line for line, with the names where `@data` was, so that messages name its lines.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;

use super::file::File;
use super::source::Stream;
use super::{Delimiter, Error, Expected, Fault, ReadOptions, limits, text};
use crate::table::{Decimal, Declared};

pub(super) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The first line that is no comment, with its line end if it has one.
fn first_statement(start: &[u8]) -> Option<&[u8]> {
    let mut lines = without_bom(start).split_inclusive(|&byte| byte == b'\n');
    lines.find(|line| !matches!(line.trim_ascii(), [] | [b'%', ..]))
}

pub(super) fn is_past_comments(start: &[u8]) -> bool {
    first_statement(start).is_some_and(|line| line.ends_with(b"\n"))
}

/// Whether the first thing that a text says is `@relation`.
pub(super) fn is_arff(start: &[u8]) -> bool {
    first_statement(start).is_some_and(|line| after("@relation", line.trim_ascii()).is_some())
}

pub(super) fn open(name: Arc<str>, stream: Stream, options: &ReadOptions, expected: &Expected) -> Result<File, Error> {
    let mut lines = Lines { stream: BufReader::new(stream), number: 0 };
    let attributes = attributes(&mut lines).map_err(|fault| fault.at(&name, lines.number))?;
    let mut header = vec![b'\n'; lines.number - 1];
    header.extend(text::record(attributes.iter().map(|attribute| &attribute.name)));
    let declared: Vec<_> = attributes.iter().map(|attribute| attribute.declared).collect();
    let options = ReadOptions {
        delimiter: Some(Delimiter(b',')),
        decimal: Some(Decimal::Point),
        header: Some(true),
        skip_rows: Some(lines.number - 1),
        ..options.clone()
    };
    let csv = AsCsv { lines, attributes, pending: Cursor::new(header) };
    let mut file = text::open(name, Box::new(csv), &options, expected)?;
    file.columns.iter_mut().zip(declared).for_each(|(column, declared)| column.declare(declared));
    Ok(file)
}

struct Lines {
    stream: BufReader<Stream>,
    /// Of the last line that was read, from 1.
    number: usize,
}

impl Lines {
    fn next(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let mut line = Vec::new();
        self.number += 1;
        match self.stream.by_ref().take(limits::RECORD_BYTES as u64).read_until(b'\n', &mut line)? {
            0 => Ok(None),
            limits::RECORD_BYTES => Err(Fault::LongRecord),
            _ => Ok(Some(without_bom(&line).trim_ascii().to_vec())),
        }
    }
}

struct Attribute {
    name: Vec<u8>,
    declared: Option<Declared>,
    /// What a sparse row means by leaving it out.
    zero: Vec<u8>,
}

/// What follows a keyword, which may be in any case.
fn after<'a>(keyword: &str, line: &'a [u8]) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    (start.eq_ignore_ascii_case(keyword.as_bytes()) && rest.first().is_none_or(u8::is_ascii_whitespace)).then_some(rest)
}

fn attributes(lines: &mut Lines) -> Result<Vec<Attribute>, Fault> {
    let (mut attributes, mut bytes) = (Vec::new(), 0);
    while let Some(line) = lines.next()? {
        if after("@data", &line).is_some() {
            return if attributes.is_empty() { Err(Fault::Empty) } else { Ok(attributes) };
        }
        let Some(mut rest) = after("@attribute", &line) else {
            if matches!(line[..], [] | [b'%', ..]) || after("@relation", &line).is_some() {
                continue;
            }
            return Err(Fault::damaged("ARFF", "@attribute or @data should come here"));
        };
        let name = token(&mut rest, b" \t{")?;
        let (declared, zero) = match rest.trim_ascii_start().strip_prefix(b"{") {
            Some(mut levels) => (Some(Declared::Category), token(&mut levels, b",}")?),
            None => match &token(&mut rest, b" \t[(")?.to_ascii_lowercase()[..] {
                b"numeric" | b"real" | b"integer" => (Some(Declared::Number), b"0".to_vec()),
                b"string" => (Some(Declared::Text), Vec::new()),
                b"date" => (None, Vec::new()),
                b"relational" => return Err(Fault::Unsupported("ARFF with relational attributes")),
                _ => return Err(Fault::damaged("ARFF", "the attribute has no known type")),
            },
        };
        bytes += name.len() + zero.len();
        attributes.push(Attribute { name, declared, zero });
        if attributes.len() > limits::COLUMNS || bytes > limits::RECORD_BYTES {
            return Err(if bytes > limits::RECORD_BYTES { Fault::LongRecord } else { Fault::ManyColumns });
        }
    }
    Err(Fault::damaged("ARFF", "it has no @data"))
}

/// Takes one value off `rest`: what is in quotes, or else all up to one of `ends` or a comment. A bare `?` is blank.
fn token(rest: &mut &[u8], ends: &[u8]) -> Result<Vec<u8>, Fault> {
    let text = rest.trim_ascii_start();
    let Some(&quote) = text.first().filter(|byte| b"'\"".contains(byte)) else {
        let value;
        (value, *rest) = text.split_at(text.iter().take_while(|&byte| !ends.contains(byte) && *byte != b'%').count());
        return Ok(if value.trim_ascii() == b"?" { Vec::new() } else { value.trim_ascii().to_vec() });
    };
    let (mut value, mut bytes) = (Vec::new(), text[1..].iter());
    loop {
        match *bytes.next().ok_or_else(|| Fault::damaged("ARFF", "a quote is never closed"))? {
            byte if byte == quote => break,
            // An escaped line end becomes a space, so that a row stays on its line.
            b'\\' => value.extend(bytes.next().map(|&byte| if b"nrt".contains(&byte) { b' ' } else { byte })),
            byte => value.push(byte),
        }
    }
    *rest = bytes.as_slice();
    Ok(value)
}

/// The values of a line of data, which is dense (`1,a`) or sparse (`{0 1, 1 a}`).
fn values(line: &[u8], attributes: &[Attribute]) -> Result<Vec<Vec<u8>>, Fault> {
    let is_sparse = line.starts_with(b"{");
    let mut rest = &line[usize::from(is_sparse)..];
    let mut values: Vec<_> = attributes.iter().filter(|_| is_sparse).map(|attribute| attribute.zero.clone()).collect();
    while !rest.trim_ascii_start().starts_with(b"}") {
        if is_sparse {
            let index = str::from_utf8(&token(&mut rest, b" \t")?).ok().and_then(|index| index.parse::<usize>().ok());
            let value = index.and_then(|index| values.get_mut(index));
            *value.ok_or_else(|| Fault::damaged("ARFF", "a sparse row names no attribute"))? = token(&mut rest, b",}")?;
        } else if values.len() > attributes.len() {
            return Ok(values);
        } else {
            values.push(token(&mut rest, b",\t")?);
        }
        match rest.trim_ascii_start() {
            [b',', more @ ..] => rest = more,
            [] | [b'%', ..] if !is_sparse => return Ok(values),
            more if rest.starts_with(b"\t") || more.starts_with(b"}") => rest = more,
            _ => return Err(Fault::damaged("ARFF", "a comma should follow a value")),
        }
    }
    match rest.trim_ascii_start()[1..].trim_ascii_start() {
        [] | [b'%', ..] => Ok(values),
        _ => Err(Fault::Unsupported("ARFF with weights on its rows")),
    }
}

struct AsCsv {
    lines: Lines,
    attributes: Vec<Attribute>,
    pending: Cursor<Vec<u8>>,
}

impl AsCsv {
    /// Empty at the end.
    fn next_record(&mut self) -> Result<Vec<u8>, Fault> {
        Ok(match self.lines.next()?.as_deref() {
            None => Vec::new(),
            Some([] | [b'%', ..]) => vec![b'\n'],
            Some(line) => text::record(values(line, &self.attributes)?),
        })
    }
}

impl Read for AsCsv {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.pending.fill_buf()?.is_empty() {
            let record = self.next_record().map_err(|fault| match fault {
                Fault::Damaged { format: "ARFF", cause } => {
                    Fault::damaged("ARFF", format!("on line {}, {cause}", self.lines.number))
                }
                fault => fault,
            });
            self.pending = Cursor::new(record.map_err(io::Error::other)?);
        }
        self.pending.read(buffer)
    }
}
