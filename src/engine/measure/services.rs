//! Runs `worker_setup` for each worker before any test, and `worker_teardown` however the run ends.

use std::time::Duration;

use crate::lang::{Context, Package};
use crate::model::{Error, Result};
use crate::sandbox::{Launch, Scratch, Service, Stop};
use crate::settings::{Hooks, Settings, filled, for_worker};

/// A teardown also follows an interrupt, which must not wait for ever.
const TEARDOWN_LIMIT: Duration = Duration::from_secs(60);

pub struct Services<'a> {
    context: Context<'a>,
    /// A set-up that failed halfway may have left something to tear down.
    workers_begun: usize,
    running: Vec<Service>,
    logs: Option<Scratch>,
}

impl<'a> Services<'a> {
    /// Packages that take their hooks from one config share the services.
    pub fn for_packages(
        packages: impl IntoIterator<Item = &'a dyn Package>,
        context: &Context<'a>,
    ) -> Result<Vec<Self>> {
        let mut started = Vec::<Self>::new();
        for settings in packages.into_iter().flat_map(Package::settings) {
            let hooks = &settings.services.hooks;
            if started.iter().all(|it| it.hooks() != hooks) {
                started.push(Self::start(settings, context)?);
            }
        }
        Ok(started)
    }

    fn hooks(&self) -> &'a Hooks {
        &self.context.settings.services.hooks
    }

    pub fn start(settings: &'a Settings, context: &Context<'a>) -> Result<Self> {
        let mut services = Self {
            context: context.with_settings(settings),
            workers_begun: 0,
            running: Vec::new(),
            logs: None,
        };
        let Some(setup) = &services.hooks().setup else {
            services.workers_begun = settings.testing.jobs;
            return Ok(services);
        };
        let logs = services.logs.insert(context.scratch()?).path().to_owned();
        for worker in 0..settings.testing.jobs {
            services.workers_begun += 1;
            let (command, log) = (for_worker(setup, worker), logs.join(worker.to_string()));
            let prepare = |launch| services.prepare(launch, worker);
            let started = Service::start(&command, prepare, &log, &context.stop)?;
            services.running.push(started.map_err(|output| {
                Error::new(
                    format!("worker_setup failed: `{command}`"),
                    "Make the command pass in the folder of its config, or check that its service is up.",
                )
                .with_output(output)
            })?);
        }
        Ok(services)
    }

    fn prepare(&self, launch: Launch, worker: usize) -> Launch {
        launch
            .cwd(&self.hooks().folder)
            .envs(filled(&self.hooks().env, worker))
            .env("FANG_WORKER", worker.to_string())
    }
}

impl Drop for Services<'_> {
    fn drop(&mut self) {
        let Some(teardown) = &self.hooks().teardown else {
            return;
        };
        for worker in 0..self.workers_begun {
            let command = for_worker(teardown, worker);
            let launch = self.prepare(Launch::shell(&command), worker);
            let reason = match launch.run(Some(TEARDOWN_LIMIT), &Stop::default()) {
                Ok(finished) if finished.succeeded() => continue,
                Ok(finished) => finished
                    .output()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .to_owned(),
                Err(error) => error.to_string(),
            };
            self.context.notice(format!(
                "worker_teardown failed, so something may be left behind: `{command}`. {reason}"
            ));
        }
    }
}
