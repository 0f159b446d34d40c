//! Standard output and standard error: what each can show, and writing that outlives a closed pipe.

use std::io::{self, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use terminal_size::{Height, Width, terminal_size_of};

use crate::model::{Error, IoContext, Result};
use crate::report::terminal::{self, Theme};

const NARROWEST: usize = 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Console {
    pub no_color: bool,
    pub ascii: bool,
}

impl Console {
    pub fn stdout_theme(self) -> Theme {
        self.theme(
            AutoStream::choice(&io::stdout()),
            terminal_size_of(io::stdout()),
        )
    }

    pub fn stderr_theme(self) -> Theme {
        self.theme(
            AutoStream::choice(&io::stderr()),
            terminal_size_of(io::stderr()),
        )
    }

    /// A reader that has left, as `head` does, is no failure.
    pub fn print(self, text: &str) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush())
        {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.or_cannot("write to", Path::new("standard output")),
        }
    }

    /// Writes to standard error, whose own failure there is nowhere to report.
    pub fn log(self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    pub fn note(self, text: &str) {
        self.log(&terminal::notice(text, self.stderr_theme()));
    }

    pub fn error(self, error: &Error) {
        match error {
            Error::Problem(problem) => self.log(&terminal::problem(problem, self.stderr_theme())),
            Error::Stopped => self.error(&Error::new(
                "the budget ran out before the mutants were found",
                "Raise --budget.",
            )),
        }
    }

    fn theme(self, choice: ColorChoice, size: Option<(Width, Height)>) -> Theme {
        let columns = std::env::var("COLUMNS").ok();
        let columns = columns.and_then(|columns| columns.parse::<u16>().ok());
        let width = columns
            .filter(|&columns| columns > 0)
            .or(size.map(|(Width(width), _)| width));
        Theme {
            color: !self.no_color && choice != ColorChoice::Never,
            ascii: self.ascii,
            width: width.map(|width| usize::from(width).max(NARROWEST)),
        }
    }
}
