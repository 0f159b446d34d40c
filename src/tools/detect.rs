//! Which languages and mutation tools a project has, and what to use.

use std::cmp::Reverse;
use std::path::Path;

use super::catalog::{TOOLS, Tool};
use super::find::{self, Found};
use super::stacks::{self, STACKS, Stack};
use super::{program, run};
use crate::model::{Confidence, DetectedLanguage, DetectedTool, Detection, Recommendation, Result};
use crate::sandbox::Stop;
use crate::scope;
use crate::settings::Settings;

/// A manifest at the top says more than a few stray scripts do.
const FILES_PER_MANIFEST: usize = 5;
const MOST_EVIDENCE: usize = 5;

/// `wanted` is a tool whose results were asked for.
pub fn detect(settings: &Settings, wanted: Option<&str>, stop: &Stop) -> Result<Detection> {
    let files = stacks::own_files(settings, stop)?;
    let languages = languages(&files);
    let mut results = find::results(&settings.project, stop)?;
    results.retain(|found| !settings.outputs.contains(&found.path));
    let search = Search {
        settings,
        top: &scope::copy_root(&settings.project),
        files: &files,
        languages: &languages,
        results: &results,
        stop,
    };
    let mut tools = Vec::from_iter(TOOLS.iter().filter_map(|tool| search.trace(tool)));
    tools.sort_by_key(|tool| Reverse(tool.confidence));
    stop.check()?;
    let mut names = languages.iter().map(|language| language.name.clone());
    Ok(Detection {
        primary_language: names.next(),
        secondary_languages: names.collect(),
        recommendation: recommend(&languages, &tools, wanted),
        languages,
        tools,
    })
}

fn languages(files: &[String]) -> Vec<DetectedLanguage> {
    let describe = |stack: &Stack| {
        let is_own = |path: &&String| Stack::of(path).is_some_and(|it| it.name == stack.name);
        let manifests = files.iter().filter(|path| stack.has_manifest(path));
        DetectedLanguage {
            name: stack.name.to_owned(),
            files: files.iter().filter(is_own).count(),
            manifests: manifests.cloned().collect(),
        }
    };
    let mut languages = Vec::from_iter(STACKS.iter().map(describe).filter(|it| it.files > 0));
    languages.sort_by_key(|language| {
        let is_declared = language.manifests.iter().any(|path| !path.contains('/'));
        Reverse(language.files + FILES_PER_MANIFEST * usize::from(is_declared))
    });
    languages
}

struct Search<'a> {
    settings: &'a Settings,
    top: &'a Path,
    files: &'a [String],
    languages: &'a [DetectedLanguage],
    results: &'a [Found],
    stop: &'a Stop,
}

impl Search<'_> {
    fn trace(&self, tool: &Tool) -> Option<DetectedTool> {
        let project = &self.settings.project;
        let shown = |path: &Path| {
            path.strip_prefix(project)
                .unwrap_or(path)
                .display()
                .to_string()
        };
        let is_config = tool.config_test();
        let configs = self
            .files
            .iter()
            .filter(|path| is_config(&project.join(path)));
        let configs = Vec::from_iter(configs.take(MOST_EVIDENCE));
        let has_sources = |tool: &Tool| {
            self.languages
                .iter()
                .any(|it| tool.languages.contains(&&*it.name))
        };
        // Three tools write Stryker's format, so the project's language tells which one did.
        let mut writers = TOOLS.iter().filter(|it| it.writes == tool.writes);
        let writer = writers
            .clone()
            .find(|it| has_sources(it))
            .or(writers.next())?;
        let results = self
            .results
            .iter()
            .filter(|it| it.tool == tool.writes && writer.name == tool.name);
        let results = Vec::from_iter(results.map(|found| shown(&found.path)));
        if configs.is_empty() && results.is_empty() && !has_sources(tool) {
            return None;
        }
        let homes = configs
            .iter()
            .filter_map(|path| Some(project.join(Path::new(path).parent()?)));
        let program = homes.chain([project.clone()]).find_map(|folder| {
            Some((
                program::find(tool, &folder, self.top, self.settings)?,
                folder,
            ))
        });
        let confidence = match [!configs.is_empty(), !results.is_empty(), program.is_some()] {
            [false, false, false] => return None,
            [false, false, true] => Confidence::Low,
            [true, false, false] | [false, true, false] => Confidence::Medium,
            _ => Confidence::High,
        };
        let evidence = (configs.iter().map(|path| format!("configured in {path}")))
            .chain(
                program
                    .iter()
                    .map(|(path, _)| format!("installed at {}", shown(path))),
            )
            .chain(
                results
                    .iter()
                    .take(MOST_EVIDENCE)
                    .map(|path| format!("results in {path}")),
            );
        Some(DetectedTool {
            name: tool.name.to_owned(),
            version: (program.as_ref())
                .and_then(|(path, folder)| program::version(tool, path, folder, self.stop)),
            configured: !configs.is_empty(),
            installed: program.is_some(),
            evidence: evidence.collect(),
            results,
            confidence,
        })
    }
}

fn recommend(
    languages: &[DetectedLanguage],
    tools: &[DetectedTool],
    wanted: Option<&str>,
) -> Option<Recommendation> {
    if let Some(tool) = wanted.and_then(Tool::named) {
        return Some(through(tool, tools, true));
    }
    let tool_of = |language: &DetectedLanguage| {
        Tool::named(STACKS.iter().find(|it| it.name == language.name)?.tool?)
    };
    let has_engine = |language: &DetectedLanguage| {
        STACKS
            .iter()
            .any(|it| it.name == language.name && it.has_engine())
    };
    let first = languages
        .iter()
        .find(|it| has_engine(it) || tool_of(it).is_some())?;
    let is_ready = |tool: &&Tool| {
        run::can_run(tool) && tools.iter().any(|it| it.name == tool.name && it.installed)
    };
    let ready = languages
        .iter()
        .filter(|it| !has_engine(it))
        .find_map(|it| tool_of(it).filter(is_ready));
    let own = languages.iter().find(|it| has_engine(it));
    let (command, reason) = match (own, ready, tool_of(first)) {
        (Some(own), Some(tool), _) => (
            "fang run --tool auto",
            format!(
                "fang's own engine takes the {}, and {} the rest",
                own.name, tool.name
            ),
        ),
        (_, _, Some(tool)) if !has_engine(first) => return Some(through(tool, tools, false)),
        _ => (
            "fang run",
            format!("fang has its own engine for {}", first.name),
        ),
    };
    Some(Recommendation {
        tool: "fang".to_owned(),
        command: command.to_owned(),
        reason,
    })
}

fn through(tool: &Tool, tools: &[DetectedTool], prefers_results: bool) -> Recommendation {
    let found = tools.iter().find(|it| it.name == tool.name);
    let results = found.and_then(|it| it.results.first());
    let is_ready = run::can_run(tool) && found.is_some_and(|it| it.installed);
    let (run, import) = (
        format!("fang run --tool {}", tool.name),
        format!("fang import --tool {}", tool.writes),
    );
    let (command, reason) = match results {
        Some(file) if prefers_results || !is_ready => {
            (import, format!("its results are in {file}"))
        }
        _ if is_ready => (run, format!("{} is installed", tool.name)),
        _ if run::can_run(tool) => (run, format!("first {}", tool.set_up)),
        _ => (import, format!("first {}", tool.set_up)),
    };
    Recommendation {
        tool: tool.name.to_owned(),
        command,
        reason,
    }
}
