//! `fang run` and `fang list`.

use super::args::RunArgs;
use super::output_file::OutputFile;
use super::progress::Progress;
use super::{Console, Exit};
use crate::engine::{self, Emit};
use crate::model::{Error, Report, Result};
use crate::report::terminal::View;
use crate::report::{json, terminal};
use crate::sandbox::Stop;
use crate::score::{self, Outcome};
use crate::settings::{self, Config, Presentation, Settings, Verbosity};

pub fn run(args: &RunArgs, console: &mut Console) -> Result<Exit> {
    let job = Job::prepare(args, console)?;
    job.carry_out(engine::run, terminal::report, |report| {
        if job.presentation.json {
            let result_only = View {
                theme: job.console.stderr_theme(),
                verbosity: Verbosity::Quiet,
                ..job.view()
            };
            job.console.log(&terminal::report(report, &result_only));
        }
        match score::outcome(&job.settings.gates, report) {
            Outcome::Passed => Ok(Exit::Success),
            Outcome::GateFailed => Ok(Exit::GateFailed),
            Outcome::Unmeasured(error) => Err(error),
        }
    })
}

pub fn list(args: &RunArgs, console: &mut Console) -> Result<Exit> {
    Job::prepare(args, console)?.carry_out(engine::list, terminal::plan, |_| Ok(Exit::Success))
}

pub fn stop_on_signals() -> Result<Stop> {
    Stop::on_signals().map_err(|error| {
        Error::new(
            format!("cannot listen for interrupts: {error}"),
            "Run fang where it may install signal handlers.",
        )
    })
}

struct Job {
    settings: Settings,
    presentation: Presentation,
    console: Console,
    json_file: Option<OutputFile>,
    stop: Stop,
}

impl Job {
    /// Finds every mistake that can be found before the slow part.
    fn prepare(args: &RunArgs, console: &mut Console) -> Result<Self> {
        let display = &args.options.display;
        (console.no_color, console.ascii) = (display.no_color, display.ascii);
        let folders = args.project.folders()?;
        let config = Config::load(&folders, args.config.as_deref())?;
        let (settings, presentation) = settings::resolve(&args.options, &config, &folders)?;
        (console.no_color, console.ascii) = (presentation.no_color, presentation.ascii);
        let json_file = presentation.json_out.as_deref().map(OutputFile::check);
        Ok(Self {
            json_file: json_file.transpose()?,
            settings,
            presentation,
            console: *console,
            stop: stop_on_signals()?,
        })
    }

    fn carry_out(
        &self,
        make_report: fn(&Settings, &Stop, Emit) -> Result<Report>,
        render: fn(&Report, &View) -> String,
        conclude: impl FnOnce(&Report) -> Result<Exit>,
    ) -> Result<Exit> {
        let report = Progress::show(self.console, self.presentation.verbosity, |emit| {
            make_report(&self.settings, &self.stop, emit)
        });
        let signal = self.stop.signal();
        let published = report.and_then(|report| self.publish(&report, render).map(|()| report));
        match (signal, published) {
            (None, published) => conclude(&published?),
            (Some(signal), published) => {
                match published {
                    // A gate's complaints about a run that was cut off would only mislead.
                    Ok(report) => drop(conclude(&report)),
                    Err(Error::Stopped) => self
                        .console
                        .note("interrupted before there was anything to report"),
                    Err(error) => self.console.error(&error),
                }
                Ok(Exit::Interrupted { signal })
            }
        }
    }

    /// One output that fails does not hold back the other.
    fn publish(&self, report: &Report, render: fn(&Report, &View) -> String) -> Result<()> {
        let written = match &self.json_file {
            Some(file) => file.write(&json::report(report)?),
            None => Ok(()),
        };
        let text = if self.presentation.json {
            json::report(report)?
        } else {
            render(report, &self.view())
        };
        self.console.print(&text).and(written)
    }

    fn view(&self) -> View {
        View {
            theme: self.console.stdout_theme(),
            verbosity: self.presentation.verbosity,
            limit: self.presentation.limit,
            rules: self.settings.gates.clone(),
            interrupted: self.stop.signal().is_some(),
        }
    }
}
