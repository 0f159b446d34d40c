//! A workspace member as the engine sees it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use cargo_metadata::DependencyKind;
use parking_lot::Mutex;

use super::build::{BuildRoot, PlacedMutant};
use super::discover::{self, SortedWorkspace, Workspace};
use super::fast::{Fast, GroupBuild, SchemataBuild, own_builds};
use super::mutate::{Flow, Placement};
use super::plain::Cargo;
use super::{features, test_home, toolchain};
use crate::lang::{Context, DiscoveredPackage, Package, Suite};
use crate::model::{Error, Findings, Mutant, Operator, Result, Span, Verdict};
use crate::runner::{EngineKind, SlowRoute, SuitePart, TestRunner};
use crate::settings::{Engine, Nested, Settings};

/// What the members of one workspace share.
struct Shared {
    workspace: Arc<Workspace>,
    /// By file.
    flows: HashMap<String, Flow>,
    /// The mutants of all members that were screened, and so will need the shared build.
    screened: Mutex<Vec<PlacedMutant>>,
    toolchain: OnceLock<Result<String>>,
    build_root: OnceLock<Result<BuildRoot>>,
    schemata: OnceLock<Result<Vec<GroupBuild>>>,
}

struct MemberPackage {
    shared: Arc<Shared>,
    index: usize,
    path: String,
    /// By the path, span and replacement of a mutant.
    placements: HashMap<(String, Span, String), Placement>,
    /// For the edits of a whole function, by the path and the span of its body.
    bodies: HashMap<(String, Span), Placement>,
    outer_users: OnceLock<Result<Vec<OuterUser>>>,
}

/// A package of another workspace whose tests run a member's code.
struct OuterUser {
    workspace: Arc<Workspace>,
    index: usize,
    build_root: OnceLock<Result<BuildRoot>>,
}

pub fn all_of(sorted: SortedWorkspace) -> Vec<DiscoveredPackage> {
    let files = sorted.files.values().flatten();
    let flows = files.map(|(source, found)| (source.path.clone(), found.flow.clone()));
    let shared = Arc::new(Shared {
        flows: flows.collect(),
        workspace: Arc::new(sorted.workspace),
        screened: Mutex::default(),
        toolchain: OnceLock::new(),
        build_root: OnceLock::new(),
        schemata: OnceLock::new(),
    });
    let mut packages = Vec::new();
    for (index, found_in_files) in sorted.files {
        let (mut placements, mut bodies, mut files) = (HashMap::new(), HashMap::new(), Vec::new());
        for (source, found) in found_in_files {
            let mut findings = Findings {
                declined: found.declined,
                stubs: found.stubs,
                ..Findings::default()
            };
            for (change, placement) in found.functions {
                bodies.insert((source.path.clone(), change.span), placement);
                findings.functions.push(change);
            }
            for (change, placement) in found.proposals {
                let key = (source.path.clone(), change.span, change.replacement.clone());
                placements.insert(key, placement);
                findings.candidates.push(change);
            }
            files.push((source, findings));
        }
        let member = MemberPackage {
            path: shared.workspace.shown_path(index),
            shared: Arc::clone(&shared),
            index,
            placements,
            bodies,
            outer_users: OnceLock::new(),
        };
        let package = Box::new(member);
        packages.push(DiscoveredPackage { package, files });
    }
    packages
}

fn engine(workspace: &Workspace, settings: &Settings) -> EngineKind {
    match (settings.testing.engine, &workspace.shell_command) {
        (Engine::Auto, None) => EngineKind::Fast,
        (Engine::Auto, Some(_)) | (Engine::Plain, _) => EngineKind::Plain,
    }
}

/// Whether a member is a proc macro, or is used by one or by a build script.
fn runs_in_builds(workspace: &Workspace, member: &cargo_metadata::Package) -> bool {
    let runs_it = |user: &cargo_metadata::Package| {
        let mut uses = user
            .dependencies
            .iter()
            .filter(|it| it.path.is_some() && member.name == it.name);
        uses.any(|it| {
            it.kind == DependencyKind::Build
                || (it.kind == DependencyKind::Normal && runs_in_builds(workspace, user))
        })
    };
    member.targets.iter().any(|it| it.is_proc_macro()) || workspace.members.iter().any(runs_it)
}

impl MemberPackage {
    fn name_if_run_in_builds(&self) -> Option<&str> {
        let workspace = &self.shared.workspace;
        runs_in_builds(workspace, &workspace.members[self.index]).then(|| self.name())
    }

    fn testers(&self) -> BTreeSet<usize> {
        self.shared.workspace.testers_of(self.index)
    }

    fn subjects(&self, mutants: &[&Mutant]) -> Vec<PlacedMutant> {
        let subject = |mutant: &&Mutant| {
            let (change, path) = (&mutant.change, mutant.path().to_owned());
            let mut placement = match mutant.checks_function() {
                true => self.bodies.get(&(path, change.span)),
                false => (self.placements).get(&(path, change.span, change.replacement.clone())),
            }?
            .clone();
            // Two bodies cannot define one hidden type.
            if change.operator == Operator::Undo && placement.body.is_none() {
                placement.slots.clear();
            }
            Some(PlacedMutant {
                mutant: (*mutant).clone(),
                placement,
                member: self.index,
            })
        };
        mutants.iter().filter_map(subject).collect()
    }

    fn toolchain(&self, context: &Context) -> Result<String> {
        let ask = || toolchain::compiler_version(&self.shared.workspace.root, context);
        self.shared.toolchain.get_or_init(ask).clone()
    }

    fn outer_users(&self, context: &Context) -> Result<&Vec<OuterUser>> {
        let find = || {
            let users = self.shared.workspace.outer_users_of(self.index, context)?;
            let user = |(workspace, index)| OuterUser {
                workspace: Arc::new(workspace),
                index,
                build_root: OnceLock::new(),
            };
            Ok(users.into_iter().map(user).collect())
        };
        let users = self.outer_users.get_or_init(find);
        users.as_ref().map_err(Clone::clone)
    }

    /// Whoever has asked for the plain engine knows that it is slow.
    fn announce(&self, route: &SlowRoute, mutants: &[&Mutant], context: &Context) {
        let notice = route.notice(mutants.len());
        match self.shared.workspace.members.len() {
            _ if context.settings.testing.engine == Engine::Plain => {}
            1 => context.notice(notice),
            _ => context.notice(format!("{}: {notice}", self.name())),
        }
    }

    fn prepare_own<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        let shared = &self.shared;
        let is_below_root = shared.workspace.folder(self.index) != shared.workspace.root;
        if is_below_root
            && Nested::load(&self.path, context.settings)?.sets_up_tests()
            && self.path != "."
        {
            context.notice(format!(
                "The members of a Cargo workspace share one build, so of the config in {} only the \
                 gates count. Move the other keys to the workspace's root.",
                self.path
            ));
        }
        let open = || BuildRoot::open(&shared.workspace, &self.toolchain(context)?, context);
        let build_root = shared
            .build_root
            .get_or_init(open)
            .as_ref()
            .map_err(Clone::clone)?;
        let plain = Cargo::new(
            build_root,
            self.index,
            self.subjects(mutants),
            mutants,
            self.name_if_run_in_builds(),
            context,
        );
        if engine(&shared.workspace, context.settings) == EngineKind::Plain {
            if let Some(command) = &shared.workspace.shell_command {
                let route = own_builds(
                    format!("fang cannot take the test command `{command}` apart"),
                    "Use a plain `cargo test` or `cargo nextest run` at the root of the workspace.",
                );
                self.announce(&route, mutants, context);
            }
            return Ok(Box::new(plain.into_runner(mutants.len())?));
        }
        let schemata = shared.schemata.get_or_init(|| {
            let mut screened = shared.screened.lock();
            // A cached survivor that still lacks its explanation was not screened.
            let known: HashSet<_> = screened.iter().map(|it| it.mutant.id.clone()).collect();
            screened.extend(
                plain
                    .subjects
                    .iter()
                    .filter(|it| !known.contains(&it.mutant.id))
                    .cloned(),
            );
            SchemataBuild::for_each_group(build_root, &screened, &shared.flows, context)
        });
        let groups = schemata.as_ref().map_err(Clone::clone)?;
        // A package that only lacks explanations may have come too late for a group.
        let own = groups.iter().find(|it| it.0.contains(&self.index));
        match own.or(groups.first()).map(|it| &it.1) {
            None => Ok(Box::new(plain.into_runner(mutants.len())?)),
            Some(Ok(schemata)) => Ok(Box::new(Fast::new(schemata, plain)?)),
            Some(Err(route)) => {
                // If the project itself is at fault, this reports it.
                let plain = plain.into_runner(mutants.len())?;
                self.announce(route, mutants, context);
                Ok(Box::new(plain))
            }
        }
    }
}

impl Package for MemberPackage {
    fn name(&self) -> &str {
        &self.shared.workspace.members[self.index].name
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn settings(&self) -> Vec<&Settings> {
        vec![&self.shared.workspace.settings]
    }

    fn suite(&self, context: &Context) -> Result<Suite> {
        let (workspace, settings) = (&self.shared.workspace, context.settings);
        let configs = blake3::hash(discover::cargo_configs(&workspace.root).concat().as_bytes());
        let mut inputs = discover::inputs_of(workspace, &self.testers());
        inputs.extend(["Cargo.toml", "Cargo.lock"].map(|name| workspace.root.join(name)));
        let outside = discover::digest_outside(&inputs, context.snapshot()?.root());
        let custom = workspace.shell_command.clone();
        let testing = &settings.testing;
        if let (Some(command), false) =
            (&custom, testing.skip.is_empty() && testing.args.is_empty())
        {
            return Err(Error::new(
                format!("fang cannot pass --skip-test or test arguments on to `{command}`"),
                "Put them in the command itself.",
            ));
        }
        Ok(Suite {
            further_commands: Vec::new(),
            command: custom
                .unwrap_or_else(|| workspace.select(&self.testers(), settings).command()),
            engine: engine(workspace, settings),
            inputs,
            toolchain: format!("{}{configs} {outside}", self.toolchain(context)?),
        })
    }

    /// Only a build shows which `cfg` options are set, so no verdict is known yet.
    fn screen(&self, mutants: &[&Mutant], _: &Context) -> Result<Vec<Option<Verdict>>> {
        self.shared.screened.lock().extend(self.subjects(mutants));
        Ok(vec![None; mutants.len()])
    }

    fn settings_to_compile(&self, reason: &str) -> Option<(String, Settings)> {
        features::settings_for(reason, &self.shared.workspace, self.index)
    }

    fn is_tested_by(&self, path: &str) -> bool {
        let workspace = &self.shared.workspace;
        let file = workspace.settings.project.join(path);
        let holders =
            (0..workspace.members.len()).filter(|&it| file.starts_with(workspace.folder(it)));
        match holders.max_by_key(|&it| workspace.folder(it)) {
            Some(member) => self.testers().contains(&member),
            None => file.starts_with(&workspace.root),
        }
    }

    fn can_narrow_to(&self, part: &SuitePart) -> bool {
        part.files.is_empty()
    }

    fn shared_build(&self) -> Option<&Path> {
        Some(&self.shared.workspace.root)
    }

    fn test_file(&self, mutant: &Mutant, tests: &[String]) -> String {
        test_home::choose(&self.shared.workspace, self.index, &mutant.source, tests)
    }

    fn prepare<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        self.prepare_own(mutants, context)
    }

    fn dependants(&self, context: &Context) -> Result<Vec<String>> {
        let users = self.outer_users(context)?.iter();
        Ok(users.map(|it| it.workspace.shown_path(it.index)).collect())
    }

    fn prepare_dependant<'a>(
        &'a self,
        position: usize,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        let user = &self.outer_users(context)?[position];
        let open = || BuildRoot::open(&user.workspace, &self.toolchain(context)?, context);
        let build_root = user
            .build_root
            .get_or_init(open)
            .as_ref()
            .map_err(Clone::clone)?;
        let cargo = Cargo::new(
            build_root,
            user.index,
            Vec::new(),
            mutants,
            self.name_if_run_in_builds(),
            context,
        );
        let runner = cargo.into_runner(mutants.len())?;
        let (outer, own) = (&user.workspace.members[user.index].name, self.name());
        let route = SlowRoute {
            cost: "a build of its own unless its package's tests detect it",
            cause: format!("{outer} tests {own} too, and is not in its workspace"),
            next_step: format!("List {own} under `[workspace]` in the manifest of {outer}."),
        };
        self.announce(&route, mutants, context);
        Ok(Box::new(runner))
    }
}
