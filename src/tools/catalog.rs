//! The tools that fang knows of: how each is configured, found and installed.

use std::path::Path;

use super::formats::FORMATS;

pub struct Tool {
    pub name: &'static str,
    /// The format that it writes, by the tool's name in `FORMATS`.
    pub writes: &'static str,
    pub languages: &'static [&'static str],
    /// A glob of file names, and text that such a file must hold.
    configs: &'static [(&'static str, &'static str)],
    /// Its program, and then the arguments that may make it print its version.
    pub program: &'static [&'static str],
    /// Completes "To measure it, ...".
    pub set_up: &'static str,
}

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "stryker",
        writes: "stryker",
        languages: &["javascript", "typescript"],
        configs: &[("{.stryker,stryker}.{conf,config}.{json,js,mjs,cjs}", "")],
        program: &["stryker", "--version"],
        set_up: "install StrykerJS with `npm init stryker`",
    },
    Tool {
        name: "stryker.net",
        writes: "stryker",
        languages: &["csharp"],
        configs: &[("stryker-config.{json,yml,yaml}", "")],
        program: &["dotnet-stryker"],
        set_up: "install Stryker.NET with `dotnet tool install -g dotnet-stryker`, and run it with `--reporter json`",
    },
    Tool {
        name: "stryker4s",
        writes: "stryker",
        languages: &["scala"],
        configs: &[("stryker4s.conf", ""), ("plugins.sbt", "stryker4s")],
        program: &[],
        set_up: "install the sbt-stryker4s plugin, and run it with its json reporter",
    },
    Tool {
        name: "infection",
        writes: "infection",
        languages: &["php"],
        configs: &[("infection.{json5,json,json5.dist,json.dist}", "")],
        program: &["infection", "--version"],
        set_up: "install Infection with `composer require --dev infection/infection`",
    },
    Tool {
        name: "go-mutesting",
        writes: "go-mutesting",
        languages: &["go"],
        configs: &[("go.mod", "go-mutesting")],
        program: &["go-mutesting"],
        set_up: "install go-mutesting with `go install github.com/avito-tech/go-mutesting/cmd/go-mutesting@latest`",
    },
    Tool {
        name: "pit",
        writes: "pit",
        languages: &["java", "kotlin"],
        configs: &[
            ("pom.xml", "pitest-maven"),
            ("build.{gradle,gradle.kts}", "pitest"),
        ],
        program: &[],
        set_up: "install PIT's Maven or Gradle plugin, and run it with `outputFormats` set to XML",
    },
    Tool {
        name: "mutmut",
        writes: "mutmut",
        languages: &["python"],
        configs: &[
            ("setup.cfg", "[mutmut]"),
            ("pyproject.toml", "[tool.mutmut]"),
            ("mutmut_config.py", ""),
        ],
        program: &["mutmut", "--version", "version"],
        set_up: "install mutmut 3 in the project's environment with `pip install mutmut`",
    },
    Tool {
        name: "cosmic-ray",
        writes: "cosmic-ray",
        languages: &["python"],
        configs: &[("*.toml", "[cosmic-ray]")],
        program: &["cosmic-ray", "--version"],
        set_up: "install Cosmic Ray with `pip install cosmic-ray`, and run it",
    },
    Tool {
        name: "mutpy",
        writes: "mutpy",
        languages: &["python"],
        configs: &[],
        program: &["mut.py", "--version"],
        set_up: "install MutPy with `pip install mutpy`, and run it with `--report FILE`",
    },
    Tool {
        name: "cargo-mutants",
        writes: "cargo-mutants",
        languages: &["rust"],
        configs: &[("mutants.toml", "")],
        program: &["cargo-mutants", "mutants --version"],
        set_up: "install it with `cargo install cargo-mutants`, and run it",
    },
];

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    /// Says of a file whether it configures this tool.
    pub fn config_test(&self) -> impl Fn(&Path) -> bool {
        let compile = |&(glob, text): &(&str, &'static str)| {
            let glob = globset::Glob::new(glob).expect("the table's globs are valid");
            (glob.compile_matcher(), text)
        };
        let configs = Vec::from_iter(self.configs.iter().map(compile));
        move |file| {
            let holds = |text| std::fs::read_to_string(file).is_ok_and(|it| it.contains(text));
            let name = file.file_name().unwrap_or_default();
            let mut configs = configs.iter();
            configs.any(|(glob, text)| glob.is_match(name) && file.is_file() && holds(text))
        }
    }
}

/// Reads the name of a tool whose results can be imported.
pub fn tool_name(value: &str) -> Result<String, String> {
    let name = match value.to_lowercase().replace('_', "-").as_str() {
        "mutmut2" | "mutmut3" => "mutmut".to_owned(),
        "pitest" => "pit".to_owned(),
        name => Tool::named(name)
            .map_or(name, |tool| tool.writes)
            .to_owned(),
    };
    let mut known = Vec::from_iter(FORMATS.iter().map(|format| format.tool));
    known.dedup();
    match known.contains(&&*name) || name == "fang" {
        true => Ok(name),
        false => Err(format!("expected one of fang, {}", known.join(", "))),
    }
}
