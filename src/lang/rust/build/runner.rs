//! Finds out whether the user has cargo start tests through a target `runner`.

use std::path::Path;

use cargo_config2::de::Config;
use cargo_platform::{Cfg, Platform};

use crate::lang::Context;
use crate::lang::rust::discover::cargo_configs;
use crate::lang::rust::toolchain::{run_tool, rustc};
use crate::model::Result;

/// `toolchain` is the output of `rustc -vV`.
pub fn has_runner(root: &Path, toolchain: &str, context: &Context) -> Result<bool> {
    let host = toolchain.lines().find_map(|it| it.strip_prefix("host: "));
    let host = host.unwrap_or_default();
    let shouted = host.to_uppercase().replace(['-', '.'], "_");
    if std::env::var_os(format!("CARGO_TARGET_{shouted}_RUNNER")).is_some() {
        return Ok(true);
    }
    // The library's resolved `Config` would start rustc by itself, outside the sandbox.
    let Ok(config) = Config::load_with_cwd(root) else {
        return Ok(cargo_configs(root).iter().any(|it| it.contains("runner")));
    };
    if config.target.values().all(|it| it.runner.is_none()) {
        return Ok(false);
    }
    let print = rustc().arg("--print=cfg").args(rustflags(&config, host));
    let printed = run_tool(&print.cwd(root), context)?.stdout;
    Ok(applies(&config, host, &String::from_utf8_lossy(&printed)))
}

/// Rustflags may set a `--cfg` that a runner depends on. The first source that has any counts.
fn rustflags(config: &Config, host: &str) -> Vec<String> {
    let from_variable = |name, separator: char| {
        let value = std::env::var(name).ok()?;
        let flags = value.split(separator).filter(|it| !it.is_empty());
        Some(flags.map(str::to_owned).collect())
    };
    let of_host = config.target.get(host).and_then(|it| it.rustflags.as_ref());
    let configured = of_host.or(config.build.rustflags.as_ref());
    from_variable("CARGO_ENCODED_RUSTFLAGS", '\x1f')
        .or_else(|| from_variable("RUSTFLAGS", ' '))
        .or_else(|| Some(configured?.flags.iter().map(|it| it.val.clone()).collect()))
        .unwrap_or_default()
}

/// `options` is the output of `rustc --print=cfg`.
fn applies(config: &Config, host: &str, options: &str) -> bool {
    let options = Vec::from_iter(options.lines().flat_map(str::parse::<Cfg>));
    let with_runner = config.target.iter().filter(|(_, it)| it.runner.is_some());
    let mut platforms = with_runner.flat_map(|(name, _)| name.parse::<Platform>());
    platforms.any(|it| it.matches(host, &options))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_runner_for_the_host_applies() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("config.toml");
        for (target, expected) in [
            ("x86_64-unknown-linux-gnu", true),
            ("cfg(unix)", true),
            ("cfg(not(target_os = \"none\"))", true),
            ("aarch64-unknown-linux-gnu", false),
            ("cfg(windows)", false),
            ("cfg(all(target_arch = \"wasm32\", not(windows)))", false),
        ] {
            std::fs::write(&file, format!("[target.'{target}']\nrunner = 'wrap'")).unwrap();
            let config = Config::load_file(&file).unwrap();
            let options = "unix\ntarget_os=\"linux\"\n";
            let found = applies(&config, "x86_64-unknown-linux-gnu", options);
            assert_eq!(found, expected, "{target}");
        }
    }
}
