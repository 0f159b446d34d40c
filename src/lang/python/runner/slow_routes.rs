//! The words for each way in which Python mutants can miss the quickest route.

use super::paused::{ForkPoint, PausedProcesses};
use crate::runner::SlowRoute;
use crate::sandbox::Refusal;

const WHOLE_SUITE: &str = "a run of the whole suite on the plain engine";
const NEW_IMPORT: &str = "a new import of the project";

/// `test` has failed in the probed baseline.
pub fn of_probes(test: Option<String>) -> SlowRoute {
    SlowRoute {
        cost: WHOLE_SUITE,
        cause: format!("{} with fang's probes in the source", fails(test)),
        next_step: "If it reads the source, leave it out with --skip-test.".to_owned(),
    }
}

pub fn of_runtime(test: Option<String>) -> SlowRoute {
    SlowRoute {
        cost: "a run of the bare test command",
        cause: format!("{} with fang's runner in its process", fails(test)),
        next_step: "Leave that test, or the plugin that it needs, out of the test command."
            .to_owned(),
    }
}

pub fn of_command(line: &str) -> SlowRoute {
    SlowRoute {
        cost: WHOLE_SUITE,
        cause: format!("`{line}` is not a pytest or unittest call that fang can drive"),
        next_step: "Give the runner's own call, without a shell or a wrapper, and move any preparation to --worker-setup.".to_owned(),
    }
}

/// The suite has run with edits, before any baseline could show that it may write there.
pub fn of_refusal(Refusal { path }: &Refusal) -> SlowRoute {
    let place = path
        .as_ref()
        .map_or("a file".into(), |it| it.to_string_lossy());
    SlowRoute {
        cost: "a confirmation apart from the baseline",
        cause: format!("the suite writes to {place}, outside its copy"),
        next_step: "If it does so without a mutant too, name the place with --allow-write."
            .to_owned(),
    }
}

fn fails(test: Option<String>) -> String {
    test.map_or("the suite does not run".to_owned(), |it| {
        format!("{it} fails")
    })
}

/// If some point on the way to the collected tests cannot be forked.
pub fn of_obstacle(paused: &PausedProcesses) -> Option<SlowRoute> {
    if let Some(obstacle) = paused.obstacle_at(&ForkPoint::Project) {
        return Some(SlowRoute {
            cost: "a new interpreter",
            cause: format!("the test runner cannot be forked once it has started: {obstacle}"),
            next_step: "Switch off the plugin or hook that does this, as with `-- -p no:NAME`."
                .to_owned(),
        });
    }
    let points = [ForkPoint::Probed, ForkPoint::Collected];
    let obstacle = points.iter().find_map(|it| paused.obstacle_at(it))?;
    Some(SlowRoute {
        cost: NEW_IMPORT,
        cause: format!("the test process cannot be forked after collection: {obstacle}"),
        next_step: "Start or open it on first use or in a fixture, and not at import.".to_owned(),
    })
}

pub fn of_rewritten_code() -> SlowRoute {
    SlowRoute {
        cost: NEW_IMPORT,
        cause: "an import hook or a decorator, such as typeguard's, has rewritten its function"
            .to_owned(),
        next_step: "Switch that off while fang runs, which sets FANG_WORKER.".to_owned(),
    }
}
