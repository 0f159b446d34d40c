//! Limits what another tool's mutants can write. They may create files anywhere, but change an
//! existing one only if a dry run of the tool, which tests no mutant, has changed it.

use std::path::{Path, PathBuf};

use super::tool_run::Mode;
use crate::lang::Context;
use crate::sandbox::{Confinement, Running};

/// What JavaScript tools keep in `node_modules`.
const NODE_CACHES: &[&str] = &[".cache", ".vite", ".vite-temp"];

/// `scratch` holds the tool's copy.
pub fn for_tool(
    program: &Path,
    scratch: &Path,
    home: &Path,
    mode: Mode,
    context: &Context,
) -> Confinement {
    let installed = program.ancestors().map(|it| it.join("node_modules"));
    let installed = installed.flat_map(|it| it.canonicalize());
    let node = installed.flat_map(|it| NODE_CACHES.iter().map(move |name| it.join(name)));
    let go = std::env::var_os("GOCACHE").map(PathBuf::from);
    // It may also be `off`.
    let go = go.filter(|it| it.is_absolute());
    let go = go.or_else(|| Some(dirs::cache_dir()?.join("go-build")));
    // Every call of Go's toolchain counts itself there.
    let counters = dirs::config_dir().map(|it| it.join("go/telemetry"));
    // A cache counts as the tool's own even in the run that creates it.
    let caches = node.chain(go).chain(counters);
    let caches = caches.map(|it| it.canonicalize().unwrap_or(it));
    Confinement::of_other_tool(
        &context.writes,
        caches.chain([scratch.to_owned()]).collect(),
        home,
        match mode {
            Mode::Mutants => Running::OtherTool,
            Mode::DryRun => Running::BaselineAgain,
        },
    )
}

/// Undoes what mutants did outside the copy. Notices name that, a refused write, and what the
/// confinement leaves open on this system.
pub fn finish(refused_write: Option<&Path>, tool: &str, context: &Context) {
    let refusal = refused_write.map(|path| {
        format!(
            "fang kept {tool} from changing {}, outside its copy, and {tool} may count that as a \
             kill. A run without mutants made no such write. If it is harmless, add \
             --allow-write.",
            path.display()
        )
    });
    let undone = context.writes.undo().into_iter();
    for notice in undone.chain(refusal).chain(context.writes.notice()) {
        context.notice(notice);
    }
}
