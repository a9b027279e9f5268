//! Where a command writes: standard output, a device, or a file that appears whole or not at all.

use std::io::{self, IsTerminal, Stdout, Write};
use std::path::Path;

use jsonreel_io::{Output, Waiting, is_stream};

use crate::failure::Result;
use crate::input::is_dash;
use crate::{progress, signals, terminal};

/// An output, which does not buffer. Its errors name it.
pub struct Destination {
    name: String,
    target: Target,
    is_terminal: bool,
    written: u64,
}

enum Target {
    Stdout(Waiting<Stdout>),
    Named(Box<Output>),
}

impl Destination {
    pub fn stdout() -> Self {
        let (target, is_terminal) =
            (Target::Stdout(Waiting(io::stdout())), io::stdout().is_terminal());
        Self { name: "standard output".to_owned(), target, is_terminal, written: 0 }
    }

    /// Starts writing to `path`, or to standard output for `-` or nothing. A file is not touched
    /// before [`commit`](Self::commit). Its extension may ask for a compression.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| !is_dash(path)) else {
            // A pager at the end of the pipe uses the screen too.
            if !Path::new("/dev/stdout").is_file() {
                progress::make_way();
            }
            return Ok(Self::stdout());
        };
        let name = path.display().to_string();
        let output = if is_stream(path) { Output::create(path) } else { signals::draft(path) };
        let output = output.map_err(|error| name_in(&name, &error))?;
        Ok(Self {
            name,
            is_terminal: output.is_terminal(),
            target: Target::Named(output.into()),
            written: 0,
        })
    }

    /// Whether what is written to `path` can be given up, and written afresh.
    pub fn can_restart(path: &Path) -> bool {
        !is_dash(path) && !is_stream(path)
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// How many bytes were written, before any compression.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Writes `bytes` as all of the output.
    pub fn write_whole(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.commit()
    }

    /// Ends the output, and puts a file in its place.
    pub fn commit(self) -> Result<()> {
        let committed = match self.target {
            Target::Stdout(mut stdout) => stdout.flush(),
            Target::Named(output) => output.commit(),
        };
        signals::wait_if_dying();
        Ok(committed.map_err(|error| name_in(&self.name, &error))?)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.target {
            Target::Stdout(stdout) => stdout,
            Target::Named(output) => output,
        }
    }
}

impl Write for Destination {
    /// What is written to a terminal must be whole characters.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = if self.is_terminal {
            // JSON strings may hold DEL and the C1 controls raw. Escaped, they mean the same.
            let text = terminal::printable_except(&String::from_utf8_lossy(bytes), |c| c < ' ');
            self.writer().write_all(text.as_bytes()).map(|()| bytes.len())
        } else {
            self.writer().write(bytes)
        };
        let len = written.map_err(|error| name_in(&self.name, &error))?;
        self.written += len as u64;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush().map_err(|error| name_in(&self.name, &error))
    }
}

fn name_in(name: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
}
