//! An instrumented build, which the packages of a workspace share as far as their features agree.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::Instant;

use super::baseline::SiteCoverage;
use super::blame::{Remedy, blame};
use super::instrument::{Chosen, InstrumentedFile, Placed, instrument};
use super::launcher::TestLauncher;
use super::routes::{NoSwitch, own_builds};
use super::shared_memory::{RunConfig, SharedMemory, Size};
use super::{IfFit, Switch, build_groups, narrowing, programs};
use crate::lang::rust::build::{BuildDir, BuildRoot, Built, CfgLog, PlacedMutant};
use crate::lang::rust::discover::Selection;
use crate::lang::rust::mutate::{Flow, Guard, Mark};
use crate::lang::rust::plain::REFORMATTING;
use crate::lang::rust::runtime;
use crate::model::{Edit, Event, MutantId, Phase, Result, SkippedTest, Span};
use crate::runner::{Context, SlowRoute};
use crate::sandbox::{Exit, Launch, Running};

/// Errors that point at no switch this often have some other cause.
const MOST_BISECTIONS: usize = 3;

pub struct SchemataBuild {
    pub(super) launcher: TestLauncher,
    pub(super) reach: SiteCoverage,
    /// Mutants behind an inactive `cfg`.
    pub(super) left_out: HashMap<MutantId, String>,
    pub(super) no_switch: HashMap<MutantId, NoSwitch>,
    /// By file.
    pub(super) marks: HashMap<String, Marks>,
    pub(super) skipped_by_nextest: Vec<SkippedTest>,
    pub(super) began: Instant,
    places: HashMap<MutantId, Placed>,
}

pub struct Marks {
    pub guards: Vec<Guard>,
    /// For each mark that the build has, its site and whether the baseline executed it.
    pub sites: HashMap<Mark, (usize, bool)>,
}

/// Some members, and their build or why the fast engine cannot test them.
pub type GroupBuild = (
    BTreeSet<usize>,
    std::result::Result<SchemataBuild, SlowRoute>,
);

impl SchemataBuild {
    pub fn for_each_group(
        build_root: &BuildRoot,
        subjects: &[PlacedMutant],
        flows: &HashMap<String, Flow>,
        context: &Context,
    ) -> Result<Vec<GroupBuild>> {
        let members = subjects.iter().map(|it| it.member).collect();
        let first_dir = build_root.new_build_dir("switches", 0, context)?;
        let groups = build_groups::of(members, &build_root.workspace, &first_dir, context)?;
        if groups.len() > 1 {
            context.notice(format!(
                "The mutated packages need {} builds, because their tests use different features of \
                 the same crates. If you test them together, say so with --test-command 'cargo test \
                 --workspace'.",
                groups.len()
            ));
        }
        let mut first_dir = Some(first_dir);
        let build = |(number, members): (usize, BTreeSet<usize>)| {
            let open = || build_root.new_build_dir(&format!("switches-{number}"), 0, context);
            let build_dir = first_dir.take().map_or_else(open, Ok)?;
            let own = subjects.iter().filter(|it| members.contains(&it.member));
            let own = Vec::from_iter(own.cloned());
            Ok((
                members,
                Self::build(build_root, build_dir, &own, flows, context)?,
            ))
        };
        groups.into_iter().enumerate().map(build).collect()
    }

    fn build(
        build_root: &BuildRoot,
        build_dir: BuildDir,
        subjects: &[PlacedMutant],
        flows: &HashMap<String, Flow>,
        context: &Context,
    ) -> IfFit<Self> {
        if build_root.has_runner {
            return Ok(Err(own_builds(
                "cargo's setting `target.<platform>.runner` has it start tests through a runner",
                "If the tests pass without the runner, take that setting out for fang.",
            )));
        }
        let began = Instant::now();
        let begin = |phase| (context.emit)(Event::Phase { phase, steps: None });
        begin(Phase::Build);
        let workspace = &build_root.workspace;
        let members: BTreeSet<_> = subjects.iter().map(|it| it.member).collect();
        let testers = BTreeSet::from_iter(members.iter().flat_map(|&it| workspace.testers_of(it)));
        let mut builder = Builder {
            build_dir,
            selection: workspace.select(&testers, context.settings),
            log: CfgLog::start(build_root, 0, subjects)?,
            slots: vec![0; subjects.len()],
            is_observed: vec![true; subjects.len()],
            build_root,
            subjects,
            flows,
            context,
        };
        // Every switch is off until the trials.
        let trust = builder.build_dir.confinement.trust(Running::OnlyBuild);
        let round = builder.converge()?;
        build_root.seed_from(&builder.build_dir);
        let Round {
            built,
            files,
            strays,
            size,
        } = round;
        if !built.succeeded() {
            return Ok(Err(own_builds(
                format!(
                    "the code does not compile with fang's switches in it ({})",
                    built.summary()
                ),
                "Leave the file that causes this out with --exclude.",
            )));
        }
        let selection = &builder.selection;
        // No part of a suite names a doctest, and rustdoc would link each.
        let targets = match (context.part, selection.targets()) {
            (Some(_), []) => &["--tests".to_owned()],
            (_, targets) => targets,
        };
        let cargo = builder.cargo(selection.run_args(targets, &["--no-fail-fast"]));
        let folder = builder
            .build_dir
            .scratch_folder("programs", &build_root.scratch)?;
        let (mut programs, skipped_by_nextest) =
            match programs::capture(cargo, selection.is_nextest(), &folder, context)? {
                Ok(programs) => programs,
                Err(reason) => return Ok(Err(reason)),
            };
        drop(trust);
        // A test command may select packages that cannot notice any of the mutants.
        programs.retain(|it| {
            testers
                .iter()
                .any(|&at| workspace.members[at].name == it.package)
        });
        if let Some(part) = context.part {
            narrowing::narrow(&mut programs, &workspace.members, part);
        }
        begin(Phase::Baseline);
        let left_out = builder.log.left_out(build_root, subjects);
        let mut launcher =
            TestLauncher::new(builder.build_dir, programs, size, build_root, context)?;
        let reach = loop {
            match SiteCoverage::record(&launcher, &files, size.sites, build_root, context)? {
                Ok(reach) => break reach,
                // The chosen tests may need others.
                Err(_) if launcher.programs.iter().any(|it| !it.filters.is_empty()) => {
                    (launcher.programs.iter_mut()).for_each(|it| it.filters.clear())
                }
                Err(reason) => return Ok(Err(reason)),
            }
        };
        if let Some(route) = &reach.turns {
            context.notice(route.notice(subjects.len()));
        }
        // A macro, a build script or a child with a cleared environment sees only real edits.
        let strays = strays.read(RunConfig::to_watch_all())?.hits;
        let marks = |file: &InstrumentedFile| {
            let has_run =
                |site: usize| strays.contains_key(&site) || !reach.by_site[site].is_empty();
            let marks = Marks {
                guards: flows[&file.source.path].guards.clone(),
                sites: file
                    .marks
                    .iter()
                    .map(|(&mark, &site)| (mark, (site, has_run(site))))
                    .collect(),
            };
            (file.source.path.clone(), marks)
        };
        let placed = files.iter().flat_map(|file| &file.placed);
        let placed = HashMap::<_, _>::from_iter(placed.map(|it| (it.subject, it)));
        let is_read = |subject: &PlacedMutant| {
            let path = Path::new(subject.mutant.path());
            let mentions = workspace.mentions(workspace.folder(subject.member));
            mentions.read_as_text.iter().any(|end| path.ends_with(end))
        };
        let (mut places, mut no_switch) = (HashMap::new(), HashMap::new());
        for (index, subject) in subjects.iter().enumerate() {
            let id = subject.mutant.id.clone();
            let reason = match placed.get(&index) {
                None => NoSwitch::of_unplaced(subject),
                Some(it) if strays.contains_key(&it.switch.site) => NoSwitch::OutsideTests,
                Some(_) if is_read(subject) => NoSwitch::ReadAsText,
                Some(&it) => {
                    places.insert(id, it.clone());
                    continue;
                }
            };
            no_switch.insert(id, reason);
        }
        Ok(Ok(Self {
            places,
            no_switch,
            marks: files.iter().map(marks).collect(),
            skipped_by_nextest,
            began,
            launcher,
            reach,
            left_out,
        }))
    }

    pub(super) fn switch(&self, id: &MutantId) -> Option<Switch> {
        self.place(id).map(|it| it.switch)
    }

    pub(super) fn place(&self, id: &MutantId) -> Option<&Placed> {
        self.places.get(id)
    }
}

impl InstrumentedFile {
    /// As it goes to disk. A check of the form must fail also where the file has no switch.
    pub(super) fn bytes(&self) -> Vec<u8> {
        let everything = Edit {
            span: Span::new(0, self.source.text.len()),
            text: self.text.clone() + REFORMATTING,
        };
        self.source.edited_bytes(vec![everything])
    }
}

struct Builder<'a> {
    build_root: &'a BuildRoot,
    subjects: &'a [PlacedMutant],
    flows: &'a HashMap<String, Flow>,
    context: &'a Context<'a>,
    build_dir: BuildDir,
    selection: Selection,
    log: CfgLog,
    /// For each subject, which of its slots is in use; past the last, it has no switch.
    slots: Vec<usize>,
    /// For each subject, whether it still has its probe and marks.
    is_observed: Vec<bool>,
}

struct Round {
    built: Built,
    files: Vec<InstrumentedFile>,
    strays: SharedMemory,
    size: Size,
}

impl Builder<'_> {
    /// Builds, and moves or drops the switches that are to blame, until the build passes.
    /// Each round uses up at least one slot or probe, so this ends. Gives a failed round if no
    /// switch is to blame.
    fn converge(&mut self) -> Result<Round> {
        let mut bisections = 0;
        loop {
            let round = self.round(self.subjects.len())?;
            if round.built.succeeded() {
                return Ok(round);
            }
            if round.built.exit == Exit::TimedOut {
                let twins = self.subjects.iter().zip(&mut self.slots);
                let twins = twins.filter(|(it, _)| it.placement.has_twin());
                twins.for_each(|(_, slot)| *slot = usize::MAX);
                continue;
            }
            let errors = &round.built.errors;
            let mut blamed = blame(errors, &round.files, &self.build_dir);
            if blamed.is_empty() {
                bisections += 1;
                let lacks_runtime = errors.iter().any(|it| it.message.contains(runtime::CRATE));
                if lacks_runtime
                    || bisections > MOST_BISECTIONS
                    || !self.round(0)?.built.succeeded()
                {
                    return Ok(round);
                }
                let culprit = self.bisect()?;
                blamed.insert(culprit, Remedy::Drop);
                // The fault may be its probe's, and then the switch can stay.
                if std::mem::take(&mut self.is_observed[culprit])
                    && self.round(culprit + 1)?.built.succeeded()
                {
                    blamed.clear();
                }
            }
            for (subject, remedy) in blamed {
                match remedy {
                    Remedy::Unobserve => self.is_observed[subject] = false,
                    Remedy::NextSlot => self.slots[subject] += 1,
                    Remedy::Drop => self.slots[subject] = usize::MAX,
                }
            }
        }
    }

    /// The first subject whose switch breaks the build. With none it passes, and with all it fails.
    fn bisect(&mut self) -> Result<usize> {
        let (mut passes, mut fails) = (0, self.subjects.len());
        while fails - passes > 1 {
            let middle = passes.midpoint(fails);
            match self.round(middle)?.built.succeeded() {
                true => passes = middle,
                false => fails = middle,
            }
        }
        Ok(passes)
    }

    /// Builds with the switches of the first `count` subjects.
    fn round(&mut self, count: usize) -> Result<Round> {
        let mut by_file = BTreeMap::new();
        for (index, subject) in self.subjects.iter().enumerate() {
            let source = &subject.mutant.source;
            let (_, chosen) = by_file.entry(&source.path).or_insert((source, Vec::new()));
            let slot = subject
                .placement
                .slots
                .get(self.slots[index])
                .filter(|_| index < count);
            chosen.extend(slot.map(|&slot| Chosen {
                index,
                subject,
                slot,
                is_observed: self.is_observed[index],
            }));
        }
        let (mut files, mut size) = (Vec::new(), Size::default());
        // Every file is written each time, so that all code that runs in the build runs again.
        for (path, (source, chosen)) in by_file {
            let instrumented = instrument(source, &chosen, &self.flows[path], &mut size);
            self.build_dir.copy.write(path, &instrumented.bytes())?;
            files.push(instrumented);
        }
        let strays = SharedMemory::create(self.build_root.default_memory(), size)?;
        let args = self.selection.build_args(self.selection.targets());
        let cargo = self.build_dir.without_new_cache(self.cargo(args));
        let cargo = self.log.watch(cargo);
        let mut placed = files.iter().flat_map(|file| &file.placed);
        let has_twins = placed.any(|it| !it.readings.is_empty());
        let built = self.build_dir.build(cargo, !has_twins, self.context)?;
        Ok(Round {
            built,
            files,
            strays,
            size,
        })
    }

    fn cargo(&self, args: Vec<String>) -> Launch {
        let cargo = self.build_dir.cargo(args);
        cargo.env("FANG_RUNTIME", self.build_root.tools())
    }
}
