//! The `.meta` files of mutmut 3, and what its `results` and `show` print.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    Format, Hunk, Input, Outcome, Reading, ReportedLocation, Results, Shape, Unit, percent,
};
use crate::model::{Region, Status};

pub const META: Format = Format {
    tool: "mutmut",
    shape: Shape::Json,
    marks: &["\"exit_code_by_key\""],
    keys: &["exit_code_by_key"],
    read: |input| read_meta(input).map(scored),
};

pub const FOLDER: Format = Format {
    shape: Shape::Folder,
    read: read_folder,
    ..META
};

pub const PRINTED: Format = Format {
    shape: Shape::Text,
    marks: &[NUMBER],
    read: read_printed,
    ..META
};

/// Stands between a function's name and its mutant's number.
const NUMBER: &str = "__mutmut_";
/// Stands around a class's name. It is a letter, and not two bars.
const BAR: char = '\u{1c1}';

#[derive(Deserialize)]
struct Meta {
    exit_code_by_key: Map<String, Value>,
    #[serde(default)]
    source_span_by_key: HashMap<String, Option<(u32, usize, u32, usize)>>,
}

/// The folder of mutmut's that holds this `.meta` file.
pub fn folder_of(meta: &Path) -> Option<&Path> {
    let mut above = meta.ancestors().skip(1);
    let has_stats = |folder: &&Path| folder.join("mutmut-stats.json").is_file();
    let by_stats = above.clone().find(has_stats);
    by_stats.or_else(|| above.find(|folder| folder.ends_with("mutants")))
}

/// What `mutmut run` takes for all mutants of a function. The region's path starts where it runs.
pub fn pattern(function: &Region) -> Option<String> {
    let module = function.path.strip_suffix(".py")?.replace('/', ".");
    let module = module.strip_prefix("src.").unwrap_or(&module);
    let module = module.strip_suffix(".__init__").unwrap_or(module);
    // Nested functions are mutated as parts of the outermost.
    let name = function.function.as_ref()?.split('.').next()?;
    Some(match &function.class {
        Some(class) => format!("{module}.x{BAR}{class}{BAR}{name}{NUMBER}*"),
        None => format!("{module}.x_{name}{NUMBER}*"),
    })
}

fn read_folder(input: &Input) -> Reading {
    let mut whole = None::<Results>;
    if let Some(folder) = &input.path {
        let mut walker = WalkBuilder::new(folder);
        walker.standard_filters(false).sort_by_file_path(Path::cmp);
        for entry in walker.build() {
            let entry = entry.map_err(|error| error.to_string())?;
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let name = path.to_string_lossy();
            if entry.file_type().is_some_and(|it| it.is_file()) && name.ends_with(".py.meta") {
                let meta = Input::open(entry.path(), &name).map_err(|it| it.to_string())?;
                let part = read_meta(&meta).map_err(|cause| format!("{name}: {cause}"))?;
                match &mut whole {
                    Some(whole) => {
                        whole.outcomes.extend(part.outcomes);
                        whole.files.extend(part.files);
                    }
                    None => whole = Some(part),
                }
            }
        }
    }
    whole
        .map(scored)
        .ok_or_else(|| "it holds no .meta file".to_owned())
}

fn read_meta(input: &Input) -> Reading {
    let meta: Meta = input.json()?;
    let home = input.path.as_deref().and_then(|path| {
        let folder = folder_of(path)?;
        let source = path
            .strip_prefix(folder)
            .ok()?
            .to_str()?
            .strip_suffix(".meta")?;
        Some((PathBuf::from(folder.parent()?), source))
    });
    let mut outcomes = Vec::new();
    for (name, code) in &meta.exit_code_by_key {
        let code = Option::<i64>::deserialize(code).map_err(|error| format!("{name}: {error}"))?;
        let mut outcome = named(name, status_of_code(code))?;
        if let Some((_, source)) = home {
            source.clone_into(&mut outcome.path);
        }
        if let Some(&Some((line, column, end_line, end))) = meta.source_span_by_key.get(name) {
            outcome.place =
                ReportedLocation::range([(line, column), (end_line, end)], 0, Unit::Characters)?;
        }
        let crash = code.filter(|_| outcome.status == Status::Crashed);
        outcome.detail = crash.map(|code| format!("the tests ended with code {code}"));
        outcomes.push(outcome);
    }
    let source = home.as_ref().map(|(_, source)| (*source).to_owned());
    Ok(Results {
        files: source.zip(input.path.clone()).into_iter().collect(),
        lacks_source_roots: home.is_none(),
        folder: home.map(|(folder, _)| folder),
        ..Results::of(outcomes)
    })
}

/// Lines of `NAME: status`. Those of `show` start with `#`, and a diff follows each.
fn read_printed(input: &Input) -> Reading {
    let mut entries = Vec::<(Outcome, String)>::new();
    for line in input.plain_text().lines() {
        let entry = line.trim_start_matches(['#', ' ']).split_once(": ");
        match entry.filter(|(name, _)| name.contains(NUMBER) && !name.contains(' ')) {
            Some((name, status)) => {
                entries.push((named(name, status_of_word(status.trim())?)?, String::new()));
            }
            None => entries.last_mut().into_iter().for_each(|(_, diff)| {
                diff.extend([line, "\n"]);
            }),
        }
    }
    if entries.is_empty() {
        return Err("it is not what `mutmut results` prints".to_owned());
    }
    let outcomes = entries.into_iter().map(|(outcome, diff)| Outcome {
        hunk: Hunk::parse(&diff),
        ..outcome
    });
    let results = Results {
        lacks_source_roots: true,
        ..Results::of(outcomes.collect())
    };
    Ok(match results.counts().killed {
        0 => Results {
            omits_kills: Some("import the mutants/ folder"),
            ..results
        },
        _ => scored(results),
    })
}

fn named(name: &str, status: Status) -> Reading<Outcome> {
    let parts = || {
        let (module, mangled) = name.rsplit_once(NUMBER)?.0.rsplit_once('.')?;
        let item = match mangled.strip_prefix('x')?.strip_prefix(BAR) {
            Some(method) => method
                .rsplit_once(BAR)
                .map(|(class, name)| (Some(class), name)),
            None => mangled.strip_prefix("x_").map(|name| (None, name)),
        };
        Some((module, item?))
    };
    let (module, (class, function)) =
        parts().ok_or_else(|| format!("`{name}` is not the name of a mutant"))?;
    Ok(Outcome {
        name: Some(name.to_owned()),
        class: class.map(|class| class.replace(BAR, ".")),
        function: Some(function.to_owned()),
        ..Outcome::new(
            module.replace('.', "/") + ".py",
            ReportedLocation::Function,
            status,
        )
    })
}

/// The formula of `mutmut badge`.
fn scored(results: Results) -> Results {
    let counts = results.counts();
    let own = percent(
        counts.killed + counts.timeout,
        counts.in_scope - counts.ignored,
    );
    results.scoring("score", own)
}

fn status_of_code(code: Option<i64>) -> Status {
    match code {
        Some(0) => Status::Survived,
        Some(1 | 3) => Status::Killed,
        Some(5 | 33) => Status::Unreached,
        Some(-24 | 24 | 36 | 152 | 255) => Status::Timeout,
        Some(34) => Status::Ignored,
        Some(37) => Status::Unviable,
        Some(2) | None => Status::NotRun,
        Some(_) => Status::Crashed,
    }
}

fn status_of_word(status: &str) -> Reading<Status> {
    Ok(match status {
        "survived" => Status::Survived,
        "killed" => Status::Killed,
        "no tests" => Status::Unreached,
        "timeout" => Status::Timeout,
        "skipped" => Status::Ignored,
        "caught by type check" => Status::Unviable,
        "not checked" | "check was interrupted by user" => Status::NotRun,
        "suspicious" | "segfault" => Status::Crashed,
        other => return super::unknown_status(other),
    })
}
