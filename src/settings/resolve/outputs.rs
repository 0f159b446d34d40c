//! Decides where each format goes.

use std::path::{Path, PathBuf};

use super::Layers;
use crate::model::{Error, Result};
use crate::settings::{Format, Options, OutputOptions, OutputPath, Presentation, Verbosity};

type Getter = fn(&OutputOptions) -> &Option<PathBuf>;

const FLAGS: [(Format, &str, Getter); 7] = [
    (Format::Json, "--json-out", |o| &o.json_out),
    (Format::Html, "--report", |o| &o.report),
    (Format::Badge, "--badge", |o| &o.badge),
    (Format::Markdown, "--markdown", |o| &o.markdown),
    (Format::Survivors, "--survivors-json", |o| &o.survivors_json),
    (Format::Stryker, "--stryker-json", |o| &o.stryker_json),
    (Format::Sarif, "--sarif", |o| &o.sarif),
];

impl Layers<'_> {
    pub(super) fn presentation(&self) -> Result<Presentation> {
        let verbosity = |options: &Options| match options.output {
            OutputOptions { quiet: true, .. } => Some(Verbosity::Quiet),
            OutputOptions { verbose: true, .. } => Some(Verbosity::Verbose),
            _ => None,
        };
        let wants_html = |Options { output, .. }: &Options| {
            (output.no_report || output.open || output.report.is_some())
                .then_some(!output.no_report)
        };
        let html = self.value(wants_html).unwrap_or(true);
        let mut presentation = Presentation {
            stdout: self.switch(|o| o.display.json).then_some(Format::Json),
            files: Vec::new(),
            default_html: html && self.value(|o| o.output.report.clone()).is_none(),
            open: html && self.switch(|o| o.output.open),
            github_annotations: self.switch(|o| o.output.github_annotations),
            limit: self.value(|o| o.output.limit),
            verbosity: self.value(verbosity).unwrap_or_default(),
            no_color: self.switch(|o| o.display.no_color),
            ascii: self.switch(|o| o.display.ascii),
        };
        for (format, _, get) in FLAGS {
            let path = self.path(|o| get(&o.output), is_stdout);
            if let Some(path) = path.filter(|_| html || format != Format::Html) {
                let from_config = get(&self.flags.output).is_none();
                add(
                    &mut presentation,
                    OutputPath {
                        format,
                        path,
                        from_config,
                    },
                )?;
            }
        }
        Ok(presentation)
    }
}

fn is_stdout(path: &Path) -> bool {
    matches!(path.to_str(), Some("-" | "/dev/stdout" | "/dev/fd/1"))
}

fn add(presentation: &mut Presentation, output: OutputPath) -> Result<()> {
    let format = output.format;
    let (rival, place) = if is_stdout(&output.path) {
        let rival = presentation.stdout.replace(format);
        (
            rival.filter(|&rival| rival != format),
            "standard output".to_owned(),
        )
    } else {
        let mut files = presentation.files.iter();
        let rival = files.find(|file| file.path == output.path && !file.path.starts_with("/dev"));
        let found = (
            rival.map(|file| file.format),
            output.path.display().to_string(),
        );
        presentation.files.push(output);
        found
    };
    let flag = |format| {
        FLAGS
            .iter()
            .find(|flag| flag.0 == format)
            .map_or("", |flag| flag.1)
    };
    match rival {
        None => Ok(()),
        Some(rival) => Err(Error::new(
            format!(
                "{} and {} would both write to {place}",
                flag(rival),
                flag(format)
            ),
            "Give each format a file of its own.",
        )),
    }
}
