//! What fang reads of a `package.json`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::command::TestCommand;

pub const NAME: &str = "package.json";
const TEST_SCRIPTS: [&str; 4] = ["test", "test:unit", "test:lib", "test:run"];
const CONFIGS: [&str; 5] = [
    ".mocharc.",
    "jest.config.",
    "vite.config.",
    "vitest.config.",
    "vitest.workspace.",
];
const DEPENDENCY_KEYS: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

#[derive(Default)]
pub struct Manifest {
    pub name: String,
    pub scripts: BTreeMap<String, String>,
    pub dependencies: Vec<String>,
    pub configures_jest: bool,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, serde_json::Error> {
        let json: Value = serde_json::from_str(text)?;
        let entries = |key| json[key].as_object().into_iter().flatten();
        let script =
            |(name, line): (&String, &Value)| Some((name.clone(), line.as_str()?.to_owned()));
        Ok(Self {
            name: json["name"].as_str().unwrap_or_default().to_owned(),
            scripts: entries("scripts").filter_map(script).collect(),
            dependencies: DEPENDENCY_KEYS
                .into_iter()
                .flat_map(entries)
                .map(|it| it.0.clone())
                .collect(),
            configures_jest: json["jest"].is_object(),
        })
    }

    /// What each of the usual test scripts comes to, the likeliest first.
    pub fn test_commands(
        &self,
        args: &[String],
        only_checks: bool,
    ) -> impl Iterator<Item = TestCommand> {
        let names = TEST_SCRIPTS
            .iter()
            .filter(|it| self.scripts.contains_key(**it));
        names.filter_map(move |it| {
            TestCommand::of(&format!("npm run {it}"), &self.scripts, args, only_checks)
        })
    }
}

/// As `Language::test_settings`.
pub fn test_settings(name: &str, text: &str) -> Option<String> {
    if name == NAME {
        let json: Value = serde_json::from_str(text).unwrap_or_default();
        let command = Manifest::parse(text)
            .unwrap_or_default()
            .test_commands(&[], false)
            .next();
        let lines = command.map(|it| {
            (
                it.line,
                Vec::from_iter(it.further.into_iter().map(|it| it.line)),
            )
        });
        return Some(serde_json::json!([lines, json["jest"], json["mocha"]]).to_string());
    }
    let is_config = CONFIGS.iter().any(|it| name.starts_with(it));
    // Vite's own config may say nothing of tests.
    let text = if name.starts_with("vite.") && !text.contains("test") {
        ""
    } else {
        text
    };
    is_config.then(|| text.split_whitespace().collect())
}
