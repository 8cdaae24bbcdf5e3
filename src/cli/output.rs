//! Where a command's output goes. A file is written whole or not at all, and is never one of the inputs.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use same_file::Handle;
use tempfile::NamedTempFile;

use super::Usage;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A file named so would promise a format that it does not have.
const NOT_WRITTEN: [&str; 4] = ["gz", "zst", "xlsx", "parquet"];

pub struct Output {
    name: String,
    place: Place,
}

enum Place {
    Stdout,
    /// A pipe or a device, which must not be replaced.
    Stream(PathBuf),
    /// A regular file, at the end of any links.
    File(PathBuf),
}

impl Output {
    /// Standard output, or the file at `path`. It is checked now, so that a long job does not fail at its end.
    pub fn new(path: Option<&Path>, inputs: &[impl AsRef<Path>]) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(Self { name: "standard output".to_owned(), place: Place::Stdout });
        };
        let name = path.display().to_string();
        if let Some(input) = inputs.iter().find(|input| is_same_file(path, input.as_ref())) {
            let input = if input.as_ref() == Path::new("-") { "standard input" } else { "an input" };
            bail!(Usage(format!("{name} is {input} of this command, and would be overwritten; choose another output")));
        }
        if let Some(kind) =
            NOT_WRITTEN.iter().find(|kind| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(kind)))
        {
            bail!(Usage(format!("rf reads .{kind} files but does not write them; choose another name for {name}")));
        }
        let place = Place::of(path).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { name, place })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_stdout(&self) -> bool {
        matches!(self.place, Place::Stdout)
    }

    /// Whether both would write to one place.
    pub fn collides_with(&self, other: &Self) -> bool {
        match (&self.place, &other.place) {
            (Place::File(one), Place::File(other)) => one == other,
            _ => self.is_stdout() && other.is_stdout(),
        }
    }

    /// Writes what `fill` writes, and returns how many bytes that was.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<u64> {
        self.write_then(fill, || Ok(()))
    }

    /// As [`Self::write`], calling `before_replacing` once the new file is whole.
    pub fn write_then(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
        before_replacing: impl FnOnce() -> Result<()>,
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
        match &self.place {
            Place::Stdout => write_to(&mut io::stdout().lock()),
            Place::Stream(path) => write_to(&mut File::options().write(true).open(path).with_context(context)?),
            Place::File(path) => {
                let mut temporary = temporary_beside(path).with_context(context)?;
                let bytes = write_to(temporary.as_file_mut())?;
                before_replacing()?;
                temporary.persist(path).map_err(io::Error::from).with_context(context)?;
                Ok(bytes)
            }
        }
    }
}

impl Place {
    fn of(path: &Path) -> Result<Self> {
        match fs::metadata(path) {
            _ if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) => {
                bail!("it is a folder; give the name of a file")
            }
            // Opening a named pipe would wait for a reader, so only the standard name is recognised.
            Ok(found) if !found.is_file() => {
                return Ok(if path == Path::new("/dev/stdout") { Self::Stdout } else { Self::Stream(path.to_owned()) });
            }
            Ok(_) if Handle::stdout().ok() == Some(Handle::from_path(path)?) => return Ok(Self::Stdout),
            Ok(found) if found.permissions().readonly() => bail!("it is read-only"),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let Ok(target) = fs::read_link(&path) else { break };
            path.pop();
            path.push(target);
        }
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            bail!("it is not the name of a file")
        };
        let path =
            folder.canonicalize().with_context(|| format!("there is no folder {}", folder.display()))?.join(name);
        temporary_beside(&path)?;
        Ok(Self::File(path))
    }
}

/// A new file in the same folder, with the permissions that `path` has or would get.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let create = |name: &Path| File::create_new(name);
    let temporary = tempfile::Builder::new().prefix(".rf-").make_in(path.parent().unwrap_or(path), create)?;
    if let Ok(earlier) = fs::metadata(path) {
        temporary.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(temporary)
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
