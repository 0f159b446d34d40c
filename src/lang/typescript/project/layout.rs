//! Which package each file belongs to, and whose tests may run its code.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::files::{is_script, is_test};
use super::manifest::{self, Manifest};
use super::suite::TestSuite;
use crate::lang::{Context, text_of};
use crate::model::{Error, Result};

const NO_RUNNER: &str =
    "no package.json above it has a test script, Vitest or Jest; add one, or name a --test-command";

type Manifests = BTreeMap<String, std::result::Result<Manifest, String>>;
type Links = HashMap<String, Vec<String>>;

/// All paths are relative to the project folder, which is the empty one.
pub struct Layout {
    /// By folder. The project's own has one even without a file.
    manifests: Manifests,
    dependencies: Links,
    dependants: Links,
    scripts: BTreeSet<String>,
    /// As `has_own_tests`, by the suite's folder.
    own_tests: Mutex<HashMap<String, bool>>,
    suites: Mutex<HashMap<String, Option<Arc<TestSuite>>>>,
    homes: Mutex<HashMap<String, Option<String>>>,
}

impl Layout {
    pub fn of(context: &Context) -> Result<Self> {
        let snapshot = context.snapshot()?;
        let files = Vec::from_iter(snapshot.project_files());
        let mut manifests = BTreeMap::from([(String::new(), Ok(Manifest::default()))]);
        for path in files
            .iter()
            .filter(|it| Path::new(it).ends_with(manifest::NAME) && !is_test(it))
        {
            let manifest = context
                .read_source(path)
                .and_then(|it| Manifest::parse(&text_of(&it)).map_err(|it| it.to_string()));
            let manifest = manifest.map_err(|it| format!("{path} cannot be read: {it}"));
            manifests.insert(
                path.rsplit_once('/').map_or("", |it| it.0).to_owned(),
                manifest,
            );
        }
        let (dependencies, dependants) = links(&manifests);
        Ok(Self {
            manifests,
            dependencies,
            dependants,
            own_tests: Mutex::default(),
            scripts: files
                .into_iter()
                .filter(|it| is_script(it))
                .map(str::to_owned)
                .collect(),
            suites: Mutex::default(),
            homes: Mutex::default(),
        })
    }

    /// The folders with a manifest, from the nearest up.
    fn packages_above<'s>(&self, path: &'s str) -> impl Iterator<Item = &'s str> {
        let above = Path::new(path).ancestors().filter_map(Path::to_str);
        above.filter(|it| self.manifests.contains_key(*it))
    }

    /// The package under which a source is tested and scored, unless no tests could run it.
    pub fn home_of(&self, path: &str, context: &Context) -> Result<Option<String>> {
        let nearest = self.packages_above(path).next().unwrap_or_default();
        if let Some(home) = self.homes.lock().get(nearest) {
            return Ok(home.clone());
        }
        let home = self.suites_for(nearest, context)?.first().map(|suite| {
            // A manifest without a name only sets the kind of its modules.
            let is_package = self.manifest(nearest).is_some_and(|it| !it.name.is_empty());
            if is_package && !suite.is_named {
                nearest.to_owned()
            } else {
                suite.home.clone()
            }
        });
        self.homes.lock().insert(nearest.to_owned(), home.clone());
        Ok(home)
    }

    /// Why a source has no home.
    pub fn why_untested(&self, path: &str) -> &str {
        let unread = self
            .packages_above(path)
            .find_map(|it| self.manifests[it].as_ref().err());
        unread.map_or(NO_RUNNER, String::as_str)
    }

    /// Of all sources.
    pub fn homes(&self, context: &Context) -> Result<BTreeSet<String>> {
        let sources = self.scripts.iter().filter(|it| !is_test(it));
        sources
            .filter_map(|it| self.home_of(it, context).transpose())
            .collect()
    }

    pub fn suite(&self, home: &str, context: &Context) -> Result<Option<Arc<TestSuite>>> {
        if let Some(suite) = self.suites.lock().get(home) {
            return Ok(suite.clone());
        }
        let Some(manifest) = self.manifest(home) else {
            return Ok(None);
        };
        let settings = context
            .settings
            .within(if home.is_empty() { "." } else { home })?;
        let folder = if home.is_empty() {
            String::new()
        } else {
            format!("{home}/")
        };
        let inside = self
            .scripts
            .range(folder.clone()..)
            .take_while(|it| it.starts_with(&folder));
        let tests = inside.filter(|it| is_test(it));
        let suite = TestSuite::find(home, manifest, tests.cloned().collect(), settings);
        // A command that is named further up runs there.
        let suite = suite.filter(|it| {
            let place = it
                .working_dir
                .strip_prefix(&it.settings.project)
                .ok()
                .and_then(Path::to_str);
            !it.is_named || self.packages_above(place.unwrap_or_default()).next() == Some(home)
        });
        let suite = suite.map(Arc::new);
        self.suites.lock().insert(home.to_owned(), suite.clone());
        Ok(suite)
    }

    /// The nearest suite in or above a package, and then the others that may run its code.
    pub fn suites_for(&self, home: &str, context: &Context) -> Result<Vec<Arc<TestSuite>>> {
        let mut suites = Vec::<Arc<TestSuite>>::new();
        let above = self.packages_above(home).map(str::to_owned);
        let dependants = reachable(home, &self.dependants)
            .into_iter()
            .map(str::to_owned);
        let mut seen = BTreeSet::new();
        for folder in above.chain(dependants).filter(|it| seen.insert(it.clone())) {
            let is_above = Path::new(home).starts_with(&folder);
            let Some(suite) = self.suite(&folder, context)? else {
                continue;
            };
            let has_more = self.has_own_tests(&suite, context)?
                || (suites.is_empty() && (is_above || !suite.tests.is_empty()));
            if has_more && !suites.last().is_some_and(|it| it.is_named) {
                suites.push(suite);
            }
        }
        // A package that has a runner and no tests yet may still be tested from elsewhere.
        if suites.len() > 1 && suites[0].tests.is_empty() {
            suites.remove(0);
        }
        Ok(suites)
    }

    /// Whether some of its tests belong to no inner package with a suite.
    fn has_own_tests(&self, suite: &TestSuite, context: &Context) -> Result<bool> {
        if let Some(&known) = self.own_tests.lock().get(&suite.home) {
            return Ok(known);
        }
        let found = self.find_own_test(suite, context)?;
        self.own_tests.lock().insert(suite.home.clone(), found);
        Ok(found)
    }

    fn find_own_test(&self, suite: &TestSuite, context: &Context) -> Result<bool> {
        for test in &suite.tests {
            let mut inner = self.packages_above(test).take_while(|it| *it != suite.home);
            if inner.try_fold(true, |is_own, it| {
                Ok::<_, Error>(is_own && self.suite(it, context)?.is_none())
            })? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn manifest(&self, home: &str) -> Option<&Manifest> {
        self.manifests.get(home)?.as_ref().ok()
    }

    /// A package, and those of the workspace that it needs, however indirectly.
    pub fn with_dependencies<'s>(&'s self, home: &'s str) -> BTreeSet<&'s str> {
        reachable(home, &self.dependencies)
    }
}

/// For each package, those that its manifest names, and those whose manifests name it.
fn links(manifests: &Manifests) -> (Links, Links) {
    let readable = || (manifests.iter()).filter_map(|(home, it)| Some((home, it.as_ref().ok()?)));
    let by_name = HashMap::<_, _>::from_iter(readable().map(|(home, it)| (&it.name, home)));
    let (mut dependencies, mut dependants) = (Links::new(), Links::new());
    for (home, manifest) in readable() {
        for &needed in manifest
            .dependencies
            .iter()
            .filter_map(|it| by_name.get(it))
        {
            dependencies
                .entry(home.clone())
                .or_default()
                .push(needed.clone());
            dependants
                .entry(needed.clone())
                .or_default()
                .push(home.clone());
        }
    }
    (dependencies, dependants)
}

/// With `home` itself.
fn reachable<'s>(home: &'s str, links: &'s Links) -> BTreeSet<&'s str> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![home]);
    while let Some(next) = pending.pop() {
        if found.insert(next) {
            pending.extend(links.get(next).into_iter().flatten().map(String::as_str));
        }
    }
    found
}
