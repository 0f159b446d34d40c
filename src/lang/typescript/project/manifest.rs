//! What fang reads of a `package.json`.

use std::collections::BTreeMap;

use serde_json::Value;

pub const NAME: &str = "package.json";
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
}

/// As `Language::test_settings`.
pub fn test_settings(name: &str, text: &str) -> Option<String> {
    if name == NAME {
        let json: Value = serde_json::from_str(text).ok()?;
        let scripts = json["scripts"].as_object().into_iter().flatten();
        let scripts = Vec::from_iter(scripts.filter(|it| it.0.starts_with("test")));
        let settings = serde_json::json!([scripts, json["jest"], json["mocha"]]);
        return Some(if settings == serde_json::json!([[], null, null]) {
            String::new()
        } else {
            settings.to_string()
        });
    }
    let is_config = [
        "jest.config.",
        "vitest.config.",
        "vitest.workspace.",
        ".mocharc.",
    ]
    .iter()
    .any(|it| name.starts_with(it));
    is_config.then(|| text.split_whitespace().collect())
}
