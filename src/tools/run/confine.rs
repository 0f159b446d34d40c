//! Limits what another tool's mutants can write. Its unmutated run cannot be told from them, so
//! they may create files anywhere, but change none that exist.

use std::path::{Path, PathBuf};

use crate::lang::Context;
use crate::model::Result;
use crate::sandbox::{Confinement, Finished, Launch};

/// What JavaScript tools keep in `node_modules`.
const NODE_CACHES: &[&str] = &[".cache", ".vite", ".vite-temp"];

/// `scratch` holds the tool's copy.
pub fn for_tool(program: &Path, scratch: &Path, home: &Path, context: &Context) -> Confinement {
    let installed = program.ancestors().map(|it| it.join("node_modules"));
    let node = installed.flat_map(|it| NODE_CACHES.iter().map(move |name| it.join(name)));
    let go = std::env::var_os("GOCACHE").map(PathBuf::from);
    let go = go.or_else(|| Some(dirs::cache_dir()?.join("go-build")));
    let caches = node.chain(go).flat_map(|it| it.canonicalize());
    Confinement::of_other_tool(
        &context.writes,
        caches.chain([scratch.to_owned()]).collect(),
        home,
    )
}

pub fn run(
    launch: &Launch,
    confinement: &Confinement,
    tool: &str,
    context: &Context,
) -> Result<Finished> {
    let finished = launch.run(None, &context.stop);
    if let Some(path) = confinement.take_refusal().and_then(|it| it.path) {
        context.notice(format!(
            "fang kept {tool} from changing {}, outside its copy, and {tool} may count that as a \
             kill. If the tests have a right to it, add --allow-write.",
            path.display()
        ));
    }
    context
        .writes
        .notice()
        .into_iter()
        .for_each(|it| context.notice(it));
    finished
}
