//! StrykerJS's config, where its flags alone would not do.

use std::fs;
use std::path::Path;
use std::time::Duration;

use globset::GlobBuilder;
use serde_json::{Map, Value, json};

use super::ToolRun;
use crate::model::{IoContext, Result};

const PRINT_CONFIG: &str = "import(require('url').pathToFileURL(process.argv[1])).then(\
    (config) => console.log('\\n' + JSON.stringify(config.default)))";
const CONFIG_TIME: Duration = Duration::from_secs(30);
/// For each test runner, the option that makes it run only tests that import a mutated file.
const RELATED: [(&str, &str); 2] = [("vitest", "related"), ("jest", "enableFindRelatedTests")];

/// Empty if it cannot be read, which is Stryker's to report.
pub struct Config(Map<String, Value>);

impl Config {
    pub fn of(job: &ToolRun) -> Self {
        let read = |config: &Path| {
            if config.extension()? == "json" {
                return serde_json::from_slice(&fs::read(config).ok()?).ok();
            }
            let node = job
                .launch(Path::new("node"))
                .args(["-e", PRINT_CONFIG])
                .arg(config);
            let printed = node.run(Some(CONFIG_TIME), &job.context.stop).ok()?.stdout;
            serde_json::from_str(String::from_utf8_lossy(&printed).lines().last()?).ok()
        };
        Self(
            job.config()
                .and_then(|config| read(&config))
                .unwrap_or_default(),
        )
    }

    /// Whether `mutate` has the file. The last pattern that matches decides.
    pub fn chooses(&self, path: &str) -> bool {
        let Some(patterns) = self.0.get("mutate").and_then(Value::as_array) else {
            return true;
        };
        let decide = |pattern: &str| {
            let (chooses, pattern) = pattern
                .strip_prefix('!')
                .map_or((true, pattern), |it| (false, it));
            let pattern = pattern.trim_start_matches("./").split(':').next()?;
            // A pattern that cannot be read exactly must not exclude anything.
            let glob = Some(as_glob(pattern)).filter(|_| chooses || !pattern.contains("!("))?;
            let glob = GlobBuilder::new(&glob)
                .literal_separator(true)
                .empty_alternates(true)
                .build();
            glob.map_or(chooses, |glob| glob.compile_matcher().is_match(path))
                .then_some(chooses)
        };
        let mut patterns = patterns.iter().rev().filter_map(Value::as_str);
        patterns.find_map(decide).unwrap_or(false)
    }

    /// Writes a config under which every test runs, and gives its name.
    pub fn with_all_tests(mut self, job: &ToolRun) -> Result<Option<String>> {
        let runner = self.0.get("testRunner").and_then(Value::as_str);
        let Some((runner, option)) = RELATED.into_iter().find(|(name, _)| Some(*name) == runner)
        else {
            return Ok(None);
        };
        if let Some(options) = self.0.entry(runner).or_insert(json!({})).as_object_mut() {
            options.insert(option.to_owned(), json!(false));
        }
        let file = tempfile::Builder::new()
            .suffix(".json")
            .tempfile_in(&job.folder);
        let file = file
            .and_then(|file| Ok(file.keep()?.1))
            .or_cannot("write to", &job.folder)?;
        fs::write(&file, Value::from(self.0).to_string()).or_cannot("write", &file)?;
        Ok(file
            .file_name()
            .map(|name| name.to_string_lossy().into_owned()))
    }
}

/// Writes the shell's extended groups as braces. A negated one, which is there for tests, is `*`.
fn as_glob(pattern: &str) -> String {
    let mut glob = pattern.to_owned();
    while let Some(end) = glob.find(')')
        && let Some(start) = glob[..end].rfind('(')
    {
        let choices = glob[start + 1..end].replace('|', ",");
        let (mark, group) = match glob[..start].chars().next_back() {
            Some('!') => (1, "*".to_owned()),
            Some('?' | '*') => (1, format!("{{{choices},}}")),
            Some('+' | '@') => (1, format!("{{{choices}}}")),
            _ => (0, format!("?{choices}?")),
        };
        glob.replace_range(start - mark..=end, &group);
    }
    glob
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_config_chooses_among_the_changed_files() {
        let mutate = json!([
            "{src,lib}/**/!(*.spec).+(js|ts)",
            "app/(shop)/*.ts?(x)",
            "./bin/cli.js:1-9",
            "!src/legacy/**",
            "!lib/!(a).js",
        ]);
        let config = Config(Map::from_iter([("mutate".to_owned(), mutate)]));
        for path in [
            "src/a/b.ts",
            "bin/cli.js",
            "app/(shop)/a.ts",
            "app/(shop)/a.tsx",
            "lib/a.js",
        ] {
            assert!(config.chooses(path), "{path}");
        }
        for path in ["src/legacy/c.js", "scripts/d.js", "src/e.vue"] {
            assert!(!config.chooses(path), "{path}");
        }
        assert!(Config(Map::new()).chooses("scripts/d.js"));
    }
}
