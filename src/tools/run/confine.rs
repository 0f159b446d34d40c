//! Limits what another tool's mutants can write. Its unmutated run cannot be told from them, so
//! they may create files anywhere, but change none that exist.

use std::path::{Path, PathBuf};

use crate::lang::Context;
use crate::sandbox::Confinement;

/// What JavaScript tools keep in `node_modules`.
const NODE_CACHES: &[&str] = &[".cache", ".vite", ".vite-temp"];

/// `scratch` holds the tool's copy.
pub fn for_tool(program: &Path, scratch: &Path, home: &Path, context: &Context) -> Confinement {
    let installed = program.ancestors().map(|it| it.join("node_modules"));
    let installed = installed.flat_map(|it| it.canonicalize());
    let node = installed.flat_map(|it| NODE_CACHES.iter().map(move |name| it.join(name)));
    let go = std::env::var_os("GOCACHE").map(PathBuf::from);
    let go = go.or_else(|| Some(dirs::cache_dir()?.join("go-build")));
    // A cache counts as the tool's own even in the run that creates it.
    let node = node.map(|it| it.canonicalize().unwrap_or(it));
    let caches = node.chain(go.and_then(|it| it.canonicalize().ok()));
    Confinement::of_other_tool(
        &context.writes,
        caches.chain([scratch.to_owned()]).collect(),
        home,
    )
}

/// Names a refused write, and what the confinement leaves open on this system.
pub fn give_notices(refused_write: Option<&Path>, tool: &str, context: &Context) {
    let refusal = refused_write.map(|path| {
        format!(
            "fang kept {tool} from changing {}, outside its copy, and {tool} may count that as a \
             kill. If the tests have a right to it, add --allow-write.",
            path.display()
        )
    });
    for notice in refusal.into_iter().chain(context.writes.notice()) {
        context.notice(notice);
    }
}
