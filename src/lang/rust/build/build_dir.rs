//! A kept copy of the project with a target folder of its own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::lang::Context;
use crate::lang::rust::discover::Workspace;
use crate::model::{Edit, IoContext, Mutant, Result};
use crate::sandbox::{self, Confinement, Launch, PrivateHome, ProjectCopy, Scratch, Snapshot};

const COMPILE_SHIM: &str = "fang-compile";
const DOC_SHIM: &str = "fang-doc";
const RUN_SHIM: &str = "fang-run";
const WRAP_SHIM: &str = "fang-wrap";
/// A file with the folders of the members in the copy.
const MEMBERS: &str = "members";
/// A file that is there once a build has written into the copy.
const GENERATES: &str = "generates";

/// With these, snapshot libraries accept whatever a mutant produces.
const SNAPSHOT_UPDATES: &[&str] = &[
    "BLESS",
    "EXPECTORATE",
    "INSTA_FORCE_UPDATE",
    "INSTA_FORCE_UPDATE_SNAPSHOTS",
    "REGENERATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYBUILD",
    "TRYCMD",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
];

/// Fang reads what cargo prints. These win over the user's variables and config.
const USUAL_OUTPUT: &[(&str, &str)] = &[
    ("CARGO_TERM_COLOR", "never"),
    ("CARGO_TERM_HYPERLINKS", "false"),
    ("CARGO_TERM_PROGRESS_WHEN", "never"),
    ("CARGO_TERM_QUIET", "false"),
    ("CARGO_TERM_VERBOSE", "false"),
];

pub type LastChange = (sandbox::LastChange, Option<SystemTime>);

/// What all build directories of a workspace are made from.
pub(super) struct Blueprint<'a> {
    pub workspace: &'a Workspace,
    pub snapshot: &'a Arc<Snapshot>,
    pub shim: PathBuf,
    pub has_runner: bool,
    pub wrapper: Option<&'a Path>,
    /// Set if rustup would choose another in the copy.
    pub toolchain: Option<&'a str>,
    /// What a build needs of the files around the project.
    pub neighbours: &'a dyn Fn() -> Vec<PathBuf>,
    pub confine: &'a dyn Fn(&PrivateHome) -> Confinement,
}

impl Blueprint<'_> {
    fn compiler_variables(&self) -> Vec<(&'static str, OsString)> {
        let wrappers = self.wrapper.into_iter().flat_map(|wrapper| {
            // One path for all build directories, since a build script may be rerun if it changes.
            let shim = self.shim.with_file_name(WRAP_SHIM);
            [
                ("RUSTC_WRAPPER", shim.into()),
                ("FANG_WRAPPER", wrapper.into()),
            ]
        });
        let toolchain = self.toolchain.map(|it| ("RUSTUP_TOOLCHAIN", it.into()));
        wrappers.chain(toolchain).collect()
    }
}

pub struct BuildDir {
    pub copy: ProjectCopy,
    pub confinement: Confinement,
    /// The copy of the workspace's root.
    pub root: PathBuf,
    /// Whether failing tests have changed `files_of_tests`, and no control has passed here since.
    pub may_be_damaged: bool,
    /// Whether no earlier run has left it.
    is_new: bool,
    home: PathBuf,
    memory_cap: Option<u64>,
    variables: Vec<(String, String)>,
    /// These come last, since they stand in for some of the user's.
    compiler_variables: Vec<(&'static str, OsString)>,
    /// The files that `write` has last put there.
    written: Option<Vec<(String, Vec<u8>)>>,
}

impl BuildDir {
    pub(super) fn open(
        blueprint: &Blueprint,
        home: &Path,
        worker: usize,
        context: &Context,
    ) -> Result<Self> {
        let original = &blueprint.workspace.root;
        let products = ["Cargo.lock", "target"].map(|name| original.join(name));
        let is_new = !home.exists();
        let copy = ProjectCopy::resume(
            blueprint.snapshot.clone(),
            home,
            worker,
            &products,
            blueprint.neighbours,
        )?;
        let mut build_dir = Self {
            root: copy.counterpart(original),
            confinement: (blueprint.confine)(copy.home()),
            home: home.to_owned(),
            memory_cap: context.settings.testing.max_memory,
            variables: [
                proptest_variables(blueprint.snapshot),
                context.settings.services.variables(worker),
            ]
            .concat(),
            compiler_variables: blueprint.compiler_variables(),
            written: None,
            may_be_damaged: false,
            is_new,
            copy,
        };
        build_dir.equip(blueprint).or_cannot("set up", home)?;
        if home.join(GENERATES).exists() {
            // What the last run's build scripts wrote is gone, and only a new time has them rerun.
            let targets = blueprint
                .workspace
                .members
                .iter()
                .flat_map(|it| &it.targets);
            for script in targets.filter(|it| it.is_custom_build()) {
                let copied = build_dir.copy.counterpart(script.src_path.as_std_path());
                if copied.starts_with(build_dir.copy.root()) {
                    let _ = fs::remove_file(copied);
                }
            }
            build_dir.copy.repair()?;
        }
        Ok(build_dir)
    }

    fn equip(&self, blueprint: &Blueprint) -> std::io::Result<()> {
        let link = |target: &Path, link: &Path| match link.symlink_metadata() {
            Ok(_) => Ok(()),
            Err(_) => symlink(target, link),
        };
        // Cargo keeps the artifacts of each wrapper path apart, so no build directory takes another's edit.
        for role in [COMPILE_SHIM, DOC_SHIM, RUN_SHIM] {
            link(&blueprint.shim, &self.home.join(role))?;
        }
        link(&blueprint.shim, &blueprint.shim.with_file_name(WRAP_SHIM))?;
        let members = (0..blueprint.workspace.members.len()).filter_map(|it| {
            let folder = self.copy.counterpart(blueprint.workspace.folder(it));
            Some(
                folder
                    .canonicalize()
                    .ok()?
                    .into_os_string()
                    .into_encoded_bytes(),
            )
        });
        fs::write(self.home.join(MEMBERS), Vec::from_iter(members).join(&0))?;
        // Cargo remembers that it could not ask rustc for its version, even once the cause is gone.
        let answers = self.target().join(".rustc_info.json");
        if fs::read_to_string(&answers).is_ok_and(|it| it.contains(r#""success":false"#)) {
            fs::remove_file(answers)?;
        }
        // Scripts and tests may look for programs in the usual place.
        fs::create_dir_all(self.target())?;
        link(&self.target(), &self.root.join("target"))?;
        // Cargo merges this, above the copy, with the user's own configuration.
        let runner = toml::Value::from(self.home.join(RUN_SHIM).to_string_lossy().as_ref());
        let config = match blueprint.has_runner {
            true => String::new(),
            false => format!("[target.'cfg(all())']\nrunner = [{runner}]\n"),
        };
        fs::create_dir_all(self.home.join(".cargo"))?;
        fs::write(self.home.join(".cargo/config.toml"), config)
    }

    /// The folder that holds all build directories.
    pub(super) fn fangs_folder(&self) -> &Path {
        self.home.parent().unwrap_or(&self.home)
    }

    /// An empty folder of its own, which ends with the run.
    pub fn scratch_folder(&self, name: &str, scratch: &Scratch) -> Result<PathBuf> {
        let own = self.home.file_name().unwrap_or_default().display();
        scratch.empty_folder(&format!("{name}-of-{own}"))
    }

    pub fn target(&self) -> PathBuf {
        self.home.join("target")
    }

    pub(super) fn products(&self) -> [PathBuf; 2] {
        [self.root.join("Cargo.lock"), self.target()]
    }

    /// Changes whenever a test writes where a later test would see it.
    pub fn last_change(&self) -> LastChange {
        let shared_temp = self.shared_temp().metadata();
        (
            self.copy.last_change(),
            shared_temp.and_then(|it| it.modified()).ok(),
        )
    }

    /// What the target folder holds besides cargo's builds. Tests keep caches there, so it stays.
    pub fn files_of_tests(&self) -> BTreeMap<PathBuf, Option<SystemTime>> {
        let (mut walk, temp) = (ignore::WalkBuilder::new(self.target()), self.shared_temp());
        walk.standard_filters(false).filter_entry(move |it| {
            let is_cargos =
                it.file_name() == ".rustc_info.json" || it.path().join(".fingerprint").exists();
            !is_cargos && it.path() != temp
        });
        let entries = walk.build().flatten().skip(1);
        let time = |it: &ignore::DirEntry| it.metadata().ok()?.modified().ok();
        entries
            .map(|it| (it.path().to_owned(), time(&it)))
            .collect()
    }

    /// Undoes whatever tests did. Edits stay.
    pub fn clean(&mut self) -> Result<()> {
        self.copy.clean()?;
        self.empty_shared_temp()
    }

    /// What cargo gives integration tests as `CARGO_TARGET_TMPDIR`.
    fn shared_temp(&self) -> PathBuf {
        self.target().join("tmp")
    }

    fn empty_shared_temp(&self) -> Result<()> {
        let temp = self.shared_temp();
        if fs::read_dir(&temp).is_ok_and(|mut entries| entries.next().is_none()) {
            return Ok(());
        }
        let _ = fs::remove_dir_all(&temp);
        fs::create_dir_all(&temp).or_cannot("create", &temp)
    }

    /// Cargo would not rerun a build script to replace a file that it wrote among the sources.
    pub(super) fn keep_generated_files(&mut self) -> Result<()> {
        if !self.copy.adopt_new_files() {
            return Ok(());
        }
        fs::write(self.home.join(GENERATES), "").or_cannot("write to", &self.home)
    }

    /// Leaves the copy as the project is, but for these edits.
    pub fn edit(&mut self, mutants: &[&Mutant]) -> Result<()> {
        let mut files = BTreeMap::<_, (_, Vec<Edit>)>::new();
        for mutant in mutants {
            let file = files
                .entry(mutant.path())
                .or_insert((&mutant.source, Vec::new()));
            file.1.push(mutant.edit());
        }
        let files = files.into_iter();
        self.write(
            files
                .map(|(path, (source, edits))| (path, source.edited_bytes(edits)))
                .collect(),
        )
    }

    /// Leaves the copy as the project is, but for these files. The same again needs no new build.
    pub fn write(&mut self, files: BTreeMap<&str, Vec<u8>>) -> Result<()> {
        if self.holds(&files) {
            return self.clean();
        }
        self.repair()?;
        for (path, bytes) in &files {
            self.copy.write(path, bytes)?;
        }
        self.written = Some(
            files
                .into_iter()
                .map(|(path, bytes)| (path.to_owned(), bytes))
                .collect(),
        );
        Ok(())
    }

    pub fn holds(&self, files: &BTreeMap<&str, Vec<u8>>) -> bool {
        let wanted = files.iter().map(|(path, bytes)| (*path, bytes));
        (self.written.as_ref())
            .is_some_and(|it| it.iter().map(|(path, bytes)| (&**path, bytes)).eq(wanted))
    }

    /// Leaves the copy as the project is.
    pub fn repair(&mut self) -> Result<()> {
        self.written = None;
        self.copy.repair()?;
        self.empty_shared_temp()
    }

    pub fn cargo(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Launch {
        self.environment(Launch::new("cargo").args(args).cwd(&self.root))
    }

    /// For a build that this run does not repeat. Filling the incremental cache doubles its time,
    /// and where no earlier run has left the directory, as in CI, no later one may find it.
    pub fn without_new_cache(&self, cargo: Launch) -> Launch {
        match self.is_new {
            true => cargo.env("FANG_NOT_INCREMENTAL", "1"),
            false => cargo,
        }
    }

    /// Makes any cargo that `launch` starts build in this build directory.
    pub fn environment(&self, launch: Launch) -> Launch {
        let rustdoc = std::env::var_os("RUSTDOC").unwrap_or_else(|| "rustdoc".into());
        let cap = self.memory_cap.map(|bytes| bytes.to_string());
        let launch = SNAPSHOT_UPDATES.iter().fold(launch, Launch::env_remove);
        self.copy
            .isolate_build(launch)
            .confined(&self.confinement)
            .envs(self.variables.clone())
            .env("CARGO_TARGET_DIR", self.target())
            .env("CARGO_BUILD_BUILD_DIR", self.target())
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_PROFILE_TEST_DEBUG", "0")
            .envs(USUAL_OUTPUT.to_vec())
            .env("RUSTC_WORKSPACE_WRAPPER", self.home.join(COMPILE_SHIM))
            .env("FANG_MEMBERS", self.home.join(MEMBERS))
            .env_remove("FANG_WRAPPER")
            .envs(self.compiler_variables.clone())
            .env("RUSTDOC", self.home.join(DOC_SHIM))
            .env("FANG_RUSTDOC", rustdoc)
            .env("FANG_MEMORY_CAP", cap.unwrap_or_default())
            .env("RUST_BACKTRACE", "0")
            .env("INSTA_UPDATE", "no")
            .env("INSTA_FORCE_PASS", "0")
            .env_remove("RUST_TEST_NOCAPTURE")
    }
}

/// Has proptest try the same inputs with and without a mutant, and save no failing one for the next.
fn proptest_variables(snapshot: &Snapshot) -> Vec<(String, String)> {
    // Without persistence, proptest would not replay the project's saved cases either.
    let is_saved_case = |path: &Path| path.to_string_lossy().contains("proptest-regressions");
    let no_saving = (!snapshot.files().any(is_saved_case))
        .then_some(("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1"));
    let wanted = [("PROPTEST_RNG_SEED", "0")].into_iter().chain(no_saving);
    let unset = wanted.filter(|(name, _)| std::env::var_os(name).is_none());
    Vec::from_iter(unset.map(|(name, value)| (name.to_owned(), value.to_owned())))
}
