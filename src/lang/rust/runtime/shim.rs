//! Stands between cargo and what it starts. The name that it is called by says in which role.
//!
//! It is no shell script, because a shell may drop variables such as `CARGO_BIN_EXE_my-tool`.

use std::env;
use std::ffi::{OsString, c_int, c_ulong};
use std::fs;
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Command, ExitCode, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

const COMPILE_ROLE: &str = "fang-compile";
const RLIMIT_DATA: c_int = 2;
/// This lint is always reported, since it shows an endless constant.
const SLOW_CONSTANT: &str = "long_running_const_eval";

unsafe extern "C" {
    fn getrlimit(resource: c_int, limit: *mut [c_ulong; 2]) -> c_int;
    fn raise(signal: c_int) -> c_int;
    fn setrlimit(resource: c_int, limit: *const [c_ulong; 2]) -> c_int;
}

#[cfg_attr(
    test,
    expect(dead_code, reason = "fang's tests have their own entry point")
)]
fn main() -> ExitCode {
    let mut args = env::args_os();
    let role = args.next().unwrap_or_default();
    let args: Vec<OsString> = args.collect();
    let outcome = match (Path::new(&role).file_name(), args.split_first()) {
        (Some(role), _) if role == "fang-doc" => Err(rustdoc(&args).exec()),
        (Some(role), Some((real, args))) if role == COMPILE_ROLE => compile(real, args),
        (Some(role), Some((next, args))) if role == "fang-wrap" => {
            Err(wrap(next).args(args).exec())
        }
        (_, Some((program, args))) => match env::var_os("FANG_CAPTURE") {
            // Nextest first asks each program for its tests.
            Some(folder) if args.iter().all(|arg| arg != "--list") => {
                capture(Path::new(program), args, Path::new(&folder))
            }
            _ => Err(test(program, args).exec()),
        },
        (_, None) => Err(io::ErrorKind::InvalidInput.into()),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("fang-shim-failed: {error}");
        ExitCode::FAILURE
    })
}

/// Stands in for the user's `RUSTC_WRAPPER`, which must see rustc itself and all of its arguments.
fn wrap(next: &OsString) -> Command {
    match Path::new(next).ends_with(COMPILE_ROLE) {
        true => Command::new(next),
        false => behind(env::var_os("FANG_WRAPPER"), next),
    }
}

/// sccache may compile in a server, which no limit or confinement of a mutant would reach.
fn compiler(rustc: &OsString) -> Command {
    let is_sccache = |it: &OsString| Path::new(it).ends_with("sccache");
    behind(
        env::var_os("FANG_WRAPPER").filter(|it| !is_sccache(it)),
        rustc,
    )
}

fn behind(wrapper: Option<OsString>, rustc: &OsString) -> Command {
    let mut command = Command::new(wrapper.as_ref().unwrap_or(rustc));
    command.args(wrapper.map(|_| rustc));
    command
}

/// A cargo that a test starts, as trybuild does, has this shim for a workspace of its own.
fn is_member() -> io::Result<bool> {
    let (Some(list), Some(folder)) = (
        env::var_os("FANG_MEMBERS"),
        env::var_os("CARGO_MANIFEST_DIR"),
    ) else {
        return Ok(false);
    };
    let folder = fs::canonicalize(folder).unwrap_or_default();
    let members = fs::read(list)?;
    let mut members = members.split(|&byte| byte == 0);
    Ok(members.any(|it| it == folder.as_os_str().as_bytes()))
}

/// No lint fails the build with switches. Other builds fail on those that rustc denies by default.
fn compile(rustc: &OsString, args: &[OsString]) -> io::Result<ExitCode> {
    limit_memory(None);
    if !is_member()? {
        return Err(compiler(rustc).args(args).exec());
    }
    let is_crate = env::var("CARGO_CRATE_NAME").is_ok_and(|it| !it.starts_with("build_script_"));
    let log = env::var_os("FANG_CFG_LOG").filter(|_| is_crate);
    if let (Some(log), Some(package)) = (log, env::var_os("CARGO_PKG_NAME")) {
        let printed = Command::new(rustc).args(args).arg("--print=cfg").output()?;
        let record = [package.as_bytes(), b"\n", &printed.stdout].concat();
        fs::write(Path::new(&log).join(unique_name()), record)?;
    }
    let args = &match env::var_os("FANG_NOT_INCREMENTAL") {
        Some(_) => without_incremental(args),
        None => args.to_vec(),
    };
    let mut command = compiler(rustc);
    command.arg(format!("--force-warn={SLOW_CONSTANT}"));
    let has_flag = |flag: &str| {
        args.iter()
            .any(|it| it.as_bytes().starts_with(flag.as_bytes()))
    };
    if !runtime_args().is_empty() || has_flag("--cap-lints") || !has_flag("--error-format=json") {
        command.arg("--cap-lints=allow");
        return Err(command.args(args).args(runtime_args()).exec());
    }
    command.arg("--cap-lints=warn").args(args);
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let mut lints = LintFilter::new(|| {
        let help = Command::new(rustc).args(args).arg("-Whelp").output()?;
        Ok(String::from_utf8_lossy(&help.stdout).into_owned())
    });
    let messages = child.stderr.take().map(io::BufReader::new);
    for line in messages.into_iter().flat_map(|it| it.split(b'\n')) {
        if let Some(line) = lints.filter(&String::from_utf8_lossy(&line?))? {
            io::stderr().write_all(format!("{line}\n").as_bytes())?;
        }
    }
    let status = child.wait()?;
    if let Some(signal) = status.signal() {
        // SAFETY: it takes no pointer. Cargo has to see the signal, which is not the edit's fault.
        unsafe { raise(signal) };
    }
    let has_failed = !status.success() || !lints.denied.is_empty();
    Ok(ExitCode::from(u8::from(has_failed)))
}

/// Cargo's own setting for this would have it build every member anew once the setting changes.
fn without_incremental(args: &[OsString]) -> Vec<OsString> {
    let mut args = args.to_vec();
    let is_it =
        |pair: &[OsString]| pair[0] == "-C" && pair[1].as_bytes().starts_with(b"incremental=");
    if let Some(at) = args.windows(2).position(is_it) {
        args.drain(at..at + 2);
    }
    args
}

/// Reads rustc's JSON messages under `--cap-lints=warn`. It turns the lints that rustc denies by
/// default back into errors, and drops other warnings.
struct LintFilter<F> {
    /// Gives the output of `rustc -W help`, which lists each lint with its default level.
    ask_rustc: F,
    help: Option<String>,
    denied: Vec<String>,
}

impl<F: Fn() -> io::Result<String>> LintFilter<F> {
    fn new(ask_rustc: F) -> Self {
        Self {
            ask_rustc,
            help: None,
            denied: Vec::new(),
        }
    }

    fn filter(&mut self, message: &str) -> io::Result<Option<String>> {
        // Quotes within JSON strings are escaped, so the first match is the message's own field.
        let field = |key| message.split_once(key)?.1.split('"').next();
        let lint = field(r#""code":{"code":""#).unwrap_or_default();
        if field(r#""level":""#) != Some("warning") || lint == SLOW_CONSTANT {
            return Ok(Some(message.to_owned()));
        }
        if !self.denied.iter().any(|it| it == lint) {
            // Only a lint's first message says where its level comes from.
            if !message.contains(r#" on by default","#) || !self.is_denied_by_default(lint)? {
                return Ok(None);
            }
            self.denied.push(lint.to_owned());
        }
        let error = message.replacen(r#""level":"warning""#, r#""level":"error""#, 1);
        Ok(Some(
            error.replace(r#""rendered":"warning"#, r#""rendered":"error"#),
        ))
    }

    fn is_denied_by_default(&mut self, lint: &str) -> io::Result<bool> {
        if self.help.is_none() {
            self.help = Some((self.ask_rustc)()?);
        }
        let name = lint.replace('_', "-");
        let mut rows = self.help.iter().flat_map(|it| it.lines());
        Ok(rows.any(|row| row.split_whitespace().take(2).eq([&name, "deny"])))
    }
}

fn rustdoc(args: &[OsString]) -> Command {
    limit_memory(None);
    let mut command = Command::new(env::var_os("FANG_RUSTDOC").unwrap_or_else(|| "rustdoc".into()));
    // Copying the standard library's debug information is much of a doctest's link time.
    command.arg("-Cstrip=debuginfo").env("FANG_DOCTEST", "1");
    // Rustdoc lints the crate before it looks for doctests.
    command.arg("--cap-lints=allow");
    command.args(args).args(runtime_args());
    if env::var_os("FANG_CAPTURE").is_some() && args.iter().any(|arg| arg == "--test") {
        println!("fang-rustdoc");
    }
    command
}

fn runtime_args() -> Vec<String> {
    let Ok(folder) = env::var("FANG_RUNTIME") else {
        return Vec::new();
    };
    vec![
        format!("--extern=fang_runtime={folder}/libfang_runtime.rlib"),
        format!("-Ldependency={folder}"),
    ]
}

fn test(program: &OsString, args: &[OsString]) -> Command {
    let cap = env::var("FANG_MEMORY_CAP").ok();
    limit_memory(cap.and_then(|bytes| bytes.parse().ok()));
    let mut command = Command::new(program);
    // Rustdoc sets this only when it starts merged doctests itself. It gives each its own process.
    if env::var_os("FANG_DOCTEST").is_some() {
        command
            .env("RUSTDOC_DOCTEST_BIN_PATH", program)
            .env_remove("FANG_DOCTEST");
    } else if env::var_os("FANG_ANNOUNCE").is_some() {
        announce(program);
    }
    command.args(args).env_remove("FANG_ANNOUNCE");
    command
}

/// Cargo's own line on the program goes to the other stream, and does not name the package.
fn announce(program: &OsString) {
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let file = Path::new(program).file_name().unwrap_or_default();
    println!("fang-running {package} {}", file.to_string_lossy());
}

/// Records how cargo would start a test, in place of starting it.
fn capture(program: &Path, args: &[OsString], folder: &Path) -> io::Result<ExitCode> {
    let (name, is_doctest) = (unique_name(), env::var_os("FANG_DOCTEST").is_some());
    let cwd = env::current_dir()?;
    let mut kept = cwd.join(program);
    if is_doctest {
        // Rustdoc is about to delete it.
        kept = folder.join(&name);
        fs::hard_link(program, &kept).or_else(|_| fs::copy(program, &kept).map(drop))?;
    }
    let variables = env::vars_os().flat_map(|(name, value)| [name, value]);
    let fields = [kept.into(), cwd.into()].into_iter().chain(variables);
    fs::write(
        folder.join(format!("{name}.args")),
        join(args.iter().cloned()),
    )?;
    fs::write(folder.join(format!("{name}.launch")), join(fields))?;
    println!("fang-captured {name}");
    // Rustdoc shows a doctest's output beside its name only if it fails.
    Ok(ExitCode::from(u8::from(is_doctest)))
}

fn join(fields: impl Iterator<Item = OsString>) -> Vec<u8> {
    let fields: Vec<_> = fields.map(|field| field.as_bytes().to_vec()).collect();
    fields.join(&0)
}

/// Later names sort later.
fn unique_name() -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    format!(
        "{:024}-{}",
        now.unwrap_or_default().as_nanos(),
        process::id()
    )
}

/// `None` lifts the cap as far as the system allows.
fn limit_memory(bytes: Option<c_ulong>) {
    let mut limit = [0; 2];
    // SAFETY: both calls take a pointer to a soft and a hard limit.
    unsafe {
        if getrlimit(RLIMIT_DATA, &raw mut limit) == 0 {
            limit[0] = bytes.map_or(limit[1], |bytes| bytes.min(limit[1]));
            setrlimit(RLIMIT_DATA, &raw const limit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lint_that_rustc_denies_by_default_becomes_an_error() {
        let help = " unconditional-panic  deny  it panics\n unused-parens  warn  deny them\n";
        let mut lints = LintFilter::new(|| Ok(help.to_owned()));
        let mut level_of = |lint: &str, level: &str, note: &str| {
            let message = format!(
                r#"{{"code":{{"code":"{lint}"}},"level":"{level}","children":[{{"message":"{note}","level":"note"}}]}}"#
            );
            let passed = lints.filter(&message).unwrap()?;
            Some(serde_json::from_str::<serde_json::Value>(&passed).unwrap()["level"].take())
        };
        let (default, own) = (
            "`#[warn(a)]` on by default",
            "the lint level is defined here",
        );
        assert_eq!(level_of("unused_parens", "warning", default), None);
        assert_eq!(level_of("unconditional_panic", "warning", own), None);
        assert_eq!(
            level_of("unconditional_panic", "warning", default).unwrap(),
            "error"
        );
        assert_eq!(
            level_of("unconditional_panic", "warning", "").unwrap(),
            "error"
        );
        assert_eq!(level_of("E0308", "error", "").unwrap(), "error");
        assert_eq!(level_of(SLOW_CONSTANT, "warning", "").unwrap(), "warning");
    }

    #[test]
    fn a_capture_holds_the_program_the_folder_and_the_environment() {
        let folder = tempfile::tempdir().unwrap();
        capture(Path::new("/bin/program"), &[], folder.path()).unwrap();
        let mut files = fs::read_dir(folder.path()).unwrap().flatten();
        let record = files
            .find(|it| it.path().extension().unwrap() == "launch")
            .unwrap();
        let record = String::from_utf8_lossy(&fs::read(record.path()).unwrap()).into_owned();
        let cwd = env::current_dir().unwrap();
        assert!(record.starts_with(&format!("/bin/program\0{}\0", cwd.display())));
        assert!(record.contains("\0PATH\0"));
    }
}
