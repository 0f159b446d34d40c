//! Shows the engine's events on standard error: a live bar on a terminal, a line now and then in a log.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Console;
use crate::engine::Emit;
use crate::model::Event;
use crate::report::progress::Tally;
use crate::report::terminal::{self, Theme};
use crate::settings::Verbosity;

const BAR_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    console: Console,
    theme: Theme,
    verbosity: Verbosity,
    /// `None` in a log.
    bar: Option<ProgressBar>,
    tally: Tally,
    started: Instant,
}

impl Progress {
    /// Runs `work` and shows what it emits. The bar is gone when this returns.
    pub fn show<T>(console: Console, verbosity: Verbosity, work: impl FnOnce(Emit) -> T) -> T {
        if verbosity == Verbosity::Quiet {
            return work(&|_| {});
        }
        // One thread does all the drawing, so that no worker ever waits for the terminal.
        let (sender, events) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || Self::new(console, verbosity).follow(&events));
            work(&move |event| drop(sender.send(event)))
        })
    }

    fn new(console: Console, verbosity: Verbosity) -> Self {
        let is_live =
            io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|term| term != "dumb");
        Self {
            console,
            theme: console.stderr_theme(),
            verbosity,
            bar: is_live.then(ProgressBar::new_spinner),
            tally: Tally::default(),
            started: Instant::now(),
        }
    }

    fn follow(mut self, events: &Receiver<Event>) {
        let interval = if self.bar.is_some() {
            BAR_INTERVAL
        } else {
            LOG_INTERVAL
        };
        let mut due = self.started + interval;
        loop {
            match events.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Ok(event) => self.take(event),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if Instant::now() >= due {
                self.draw();
                due = Instant::now() + interval;
            }
        }
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }

    fn take(&mut self, event: Event) {
        if let Event::Notice(text) | Event::Aside(text) = &event {
            match &self.bar {
                Some(bar) => bar.suspend(|| self.console.note(text)),
                None => self.console.note(text),
            }
        }
        let begins_phase = matches!(event, Event::Phase { .. });
        self.tally.take(event, self.started.elapsed());
        if begins_phase && self.bar.is_none() && self.verbosity == Verbosity::Verbose {
            self.draw();
        }
    }

    fn draw(&self) {
        let now = self.started.elapsed();
        let Some(bar) = &self.bar else {
            let time = terminal::elapsed(now.as_secs_f64());
            let line = self.theme.escape(&self.tally.line(now));
            return self.console.log(&format!("[{time}] {line}\n"));
        };
        let facts = self.theme.escape(&self.tally.facts(now).join(", "));
        bar.set_style(self.bar_style());
        bar.update(|state| {
            state.set_len(self.tally.steps.unwrap_or(0) as u64);
            state.set_pos(self.tally.done as u64);
        });
        bar.set_prefix(self.tally.title());
        bar.set_message(facts);
        // From the right edge, an echoed `^C` would wrap and leave the bar behind.
        self.console.log("\r");
    }

    fn bar_style(&self) -> ProgressStyle {
        let theme = self.theme;
        let [accent, bold, filled] = if theme.color {
            [".cyan", ".bold", ".cyan/black.bright"]
        } else {
            [""; 3]
        };
        let cells = (theme.width.unwrap_or(80).saturating_sub(62)).min(30);
        let bar = match self.tally.steps {
            Some(_) if cells >= 8 => format!("{{bar:{cells}{filled}}} "),
            _ => String::new(),
        };
        let template = format!("{{spinner:{accent}}} {{prefix:{bold}}} {bar}{{wide_msg}}");
        ProgressStyle::with_template(&template)
            .unwrap_or_else(|_| ProgressStyle::default_spinner())
            .tick_chars(theme.glyph("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ", r"-\|/ "))
            .progress_chars(theme.glyph("█░", "#."))
    }
}
