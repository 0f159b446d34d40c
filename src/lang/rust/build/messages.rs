//! Runs a cargo build, and reads what its JSON messages say.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};

use super::BuildDir;
use crate::lang::Context;
use crate::lang::rust::discover::normalize;
use crate::model::{Error, Event, Result, Source, Span, separates_words};
use crate::sandbox::{Exit, Launch};

const SLOW_CONSTANT_LINT: &str = "long_running_const_eval";

/// Signs that the machine stopped the build, and not the code.
const BREAKDOWNS: &[&str] = &[
    "No space left on device",
    "Disk quota exceeded",
    "Too many open files",
    "SIGKILL",
    "signal 9",
    "fang-shim-failed",
];

#[derive(Debug)]
pub struct Built {
    pub exit: Exit,
    pub errors: Vec<CompileError>,
    /// Whether the compiler remarked on a constant that takes long to evaluate.
    pub has_slow_constant: bool,
    pub wall: Duration,
    stderr: String,
}

#[derive(Debug)]
pub struct CompileError {
    pub code: String,
    pub message: String,
    rendered: String,
    /// Absolute files and their bytes on disk, the primary place first.
    places: Vec<(PathBuf, Span)>,
}

impl BuildDir {
    /// Builds the project, and shows each crate as it is done.
    pub fn build(
        &mut self,
        cargo: Launch,
        allow_slow_constant: bool,
        context: &Context,
    ) -> Result<Built> {
        self.watch(cargo, None, allow_slow_constant, context, &mut |message| {
            if let Message::CompilerArtifact(artifact) = message
                && !artifact.fresh
            {
                (context.emit)(Event::Activity(format!(
                    "compiled {}",
                    artifact.target.name
                )));
            }
        })
    }

    /// Builds an edit, which may keep the compiler busy for ever.
    pub fn build_edit(
        &mut self,
        cargo: Launch,
        limit: Option<Duration>,
        allow_slow_constant: bool,
        context: &Context,
    ) -> Result<Built> {
        self.watch(cargo, limit, allow_slow_constant, context, &mut |_| {})
    }

    /// A slow constant that is not allowed ends the build as if its time had run out.
    fn watch(
        &mut self,
        cargo: Launch,
        limit: Option<Duration>,
        allow_slow_constant: bool,
        context: &Context,
        on_message: &mut dyn FnMut(&Message),
    ) -> Result<Built> {
        let (mut errors, mut has_slow_constant) = (Vec::new(), false);
        let cargo = cargo.arg("--message-format=json").keep_all_stdout();
        let finished = cargo.run_watching(limit, &context.stop, &mut |line| {
            let Ok(message) = serde_json::from_slice(line) else {
                return ControlFlow::Continue(());
            };
            if let Message::CompilerMessage(said) = &message {
                has_slow_constant |= is_slow_constant(&said.message);
                if said.message.level == DiagnosticLevel::Error {
                    errors.push(self.compile_error(&said.message));
                }
            }
            on_message(&message);
            match has_slow_constant && !allow_slow_constant {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })?;
        self.keep_generated_files()?;
        let built = Built {
            exit: finished.exit,
            errors,
            has_slow_constant,
            wall: finished.wall,
            stderr: String::from_utf8_lossy(&finished.stderr).into_owned(),
        };
        match built.exit {
            Exit::Code(0) | Exit::TimedOut => Ok(built),
            Exit::Code(_) if !is_breakdown(&built.output()) => Ok(built),
            Exit::Code(_) | Exit::Signal(_) => Err(breakdown(built.output())),
        }
    }

    fn compile_error(&self, diagnostic: &Diagnostic) -> CompileError {
        let mut spans: Vec<_> = diagnostic.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        fn call_site<'a>(span: &&'a DiagnosticSpan) -> Option<&'a DiagnosticSpan> {
            span.expansion.as_ref().map(|expansion| &expansion.span)
        }
        let spans = spans
            .into_iter()
            .flat_map(|it| std::iter::successors(Some(it), call_site));
        let place = |span: &DiagnosticSpan| {
            let bytes = Span::new(span.byte_start as usize, span.byte_end as usize);
            (normalize(&self.root.join(&span.file_name)), bytes)
        };
        CompileError {
            code: diagnostic
                .code
                .as_ref()
                .map(|it| it.code.clone())
                .unwrap_or_default(),
            message: diagnostic.message.clone(),
            rendered: diagnostic.rendered.clone().unwrap_or_default(),
            places: spans.map(place).collect(),
        }
    }
}

fn is_slow_constant(diagnostic: &Diagnostic) -> bool {
    diagnostic
        .code
        .as_ref()
        .is_some_and(|it| it.code == SLOW_CONSTANT_LINT)
}

pub fn is_breakdown(output: &str) -> bool {
    // Lines of the user's code, which messages quote after a bar, prove nothing.
    let mut lines = output.lines().filter(|line| !line.contains(" | "));
    lines.any(|line| BREAKDOWNS.iter().any(|sign| line.contains(sign)))
}

pub fn breakdown(output: String) -> Error {
    Error::new(
        "a build broke off for a reason other than its code",
        "Mend the cause that the output names. If it names none, check the free disk space and \
         memory, or lower --jobs.",
    )
    .with_output(output)
}

impl Built {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// The compiler's messages, and then cargo's.
    pub fn output(&self) -> String {
        let mut rendered: Vec<_> = self.errors.iter().map(|it| it.rendered.as_str()).collect();
        let mut seen = std::collections::HashSet::new();
        rendered.retain(|text| seen.insert(*text));
        let first_error = self.stderr.find("error").unwrap_or(0);
        rendered.concat() + &self.stderr[first_error..]
    }

    /// One line on why the build failed.
    pub fn summary(&self) -> String {
        let from_cargo = || self.output().lines().next().map(str::to_owned);
        let from_compiler = self.errors.first().map(|error| error.message.clone());
        from_compiler.or_else(from_cargo).unwrap_or_default()
    }
}

impl CompileError {
    /// Whether the message, or the code that it quotes, holds this identifier.
    pub fn names(&self, identifier: &str) -> bool {
        let mut words = self.rendered.split(separates_words);
        words.any(|word| word == identifier)
    }

    /// The places in the build directory's copy of `source`, as ranges of the text that was written there.
    pub fn spans_in(&self, source: &Source, build_dir: &BuildDir) -> Vec<Span> {
        let (file, mark) = (
            build_dir.copy.locate(&source.path),
            source.span_on_disk(Span::new(0, 0)),
        );
        let own = self.places.iter().filter(|(path, _)| *path == file);
        let in_text = |offset: usize| offset.saturating_sub(mark.start);
        own.map(|(_, it)| Span::new(in_text(it.start), in_text(it.end)))
            .collect()
    }
}
