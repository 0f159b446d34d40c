//! Sends a report everywhere that it was asked for, and turns it into an exit code.

use std::path::PathBuf;

use super::args::ConfigArgs;
use super::{Console, Exit};
use crate::model::{Report, Result};
use crate::report::terminal::{self, View};
use crate::report::{annotations, render};
use crate::score::{self, Outcome};
use crate::settings::{
    self, Folders, Format, Options, OutputPath, Presentation, Settings, Verbosity,
};
use crate::store::{self, Cache, OutputFile};

pub struct Publisher {
    pub presentation: Presentation,
    /// For the run that does the retest; `fang report` shows every survivor.
    pub only_retested: bool,
    folders: Folders,
    console: Console,
    /// One for each of `presentation.files`.
    files: Vec<OutputFile>,
}

/// Resolves the settings, and restyles the console as they say.
pub fn configure(
    flags: &Options,
    config: &ConfigArgs,
    folders: &Folders,
    console: &mut Console,
) -> Result<(Settings, Presentation)> {
    (console.no_color, console.ascii) = (flags.display.no_color, flags.display.ascii);
    let (settings, presentation) = settings::resolve(flags, &config.load(folders)?, folders)?;
    (console.no_color, console.ascii) = (presentation.no_color, presentation.ascii);
    Ok((settings, presentation))
}

pub fn exit_of(report: &Report) -> Result<Exit> {
    match score::outcome(report) {
        Outcome::Passed => Ok(Exit::Success),
        Outcome::GateFailed => Ok(Exit::GateFailed),
        Outcome::Unmeasured(error) => Err(error),
    }
}

impl Publisher {
    /// Finds a file that cannot be written before the slow part.
    pub fn new(presentation: Presentation, folders: Folders, console: Console) -> Result<Self> {
        let files = presentation.files.iter();
        let files = files.map(|file| OutputFile::check(&file.path));
        Ok(Self {
            files: files.collect::<Result<_>>()?,
            presentation,
            only_retested: false,
            folders,
            console,
        })
    }

    /// Makes the report the project's last run. A read-only project can still be measured.
    pub fn keep(&self, report: &mut Report) {
        if let Err(error) = store::keep_run(&self.folders.project, report) {
            (self.console).note(&format!("The run is not kept for `fang report`: {error}."));
        }
    }

    /// One output that fails does not hold back the others.
    pub fn result(&self, report: &Report) -> Result<()> {
        let written = self.write_files(report);
        let page = self.page(report);
        let annotated = self.annotate(report);
        let shown = page.as_deref().map(|page| self.folders.shortened(page));
        let view = View {
            page: shown.map(|page| page.display().to_string()),
            ..self.view()
        };
        let printed = self.print(report, || terminal::report(report, &view));
        if self.presentation.stdout.is_some() {
            let result_only = View {
                theme: self.console.stderr_theme(),
                verbosity: Verbosity::Quiet,
                ..view
            };
            self.console.log(&terminal::report(report, &result_only));
        }
        if self.presentation.open {
            self.open(page);
        }
        written.and(annotated).and(printed)
    }

    pub fn plan(&self, report: &Report) -> Result<()> {
        let written = self.write_files(report);
        written.and(self.print(report, || terminal::plan(report, &self.view())))
    }

    fn write_files(&self, report: &Report) -> Result<()> {
        let outputs = &self.presentation.files;
        let write = |(output, file): (&OutputPath, &OutputFile)| {
            file.write(&render(output.format, report)?)
        };
        let written: Vec<_> = outputs.iter().zip(&self.files).map(write).collect();
        let paths: Vec<_> = outputs.iter().map(|output| output.path.clone()).collect();
        // The worst that a failure here does is cost the next run its cached verdicts.
        let _ = Cache::remember_outputs(&self.folders.project, &paths);
        written.into_iter().collect()
    }

    /// Where the HTML report is, after writing it if it goes to the default place.
    fn page(&self, report: &Report) -> Option<PathBuf> {
        if !self.presentation.default_html {
            let mut files = self.presentation.files.iter();
            return Some(files.find(|file| file.format == Format::Html)?.path.clone());
        }
        let page = render(Format::Html, report);
        let kept = page.and_then(|page| store::keep_html(&self.folders.project, &page));
        kept.inspect_err(|error| {
            self.console
                .note(&format!("There is no HTML report: {error}."))
        })
        .ok()
    }

    /// GitHub reads both streams, so a document can keep standard output to itself.
    fn annotate(&self, report: &Report) -> Result<()> {
        if self.presentation.github_annotations {
            let commands = annotations::render(report);
            match self.presentation.stdout {
                Some(_) => self.console.log(&commands),
                None => self.console.print(&commands)?,
            }
        }
        Ok(())
    }

    fn print(&self, report: &Report, for_people: impl FnOnce() -> String) -> Result<()> {
        self.console.print(&match self.presentation.stdout {
            Some(format) => render(format, report)?,
            None => for_people(),
        })
    }

    fn open(&self, page: Option<PathBuf>) {
        let Some(page) = page else {
            return self.console.note("--open needs the HTML report in a file.");
        };
        let opened = match std::env::var("BROWSER") {
            Ok(browser) if !browser.is_empty() => open::with_detached(&page, browser),
            _ => open::that_detached(&page),
        };
        if let Err(error) = opened {
            let page = page.display();
            self.console.note(&format!(
                "No browser started ({error}). Open {page} yourself, or set BROWSER."
            ));
        }
    }

    fn view(&self) -> View {
        View {
            theme: self.console.stdout_theme(),
            verbosity: self.presentation.verbosity,
            limit: self.presentation.limit,
            page: None,
            only_retested: self.only_retested,
        }
    }
}
