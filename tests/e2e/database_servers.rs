//! Django's test databases on servers: the developer's stay, and fang's go, even after SIGKILL.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::databases::{RUNNERS, check_on, fang_command};
use crate::pythons::WITH_PLUGINS;
use crate::support::{Project, Run, succeed};

const SHELL: &str = "true && python manage.py test --noinput";
/// Each start of Django takes over a second, so most runs here have one mutant.
const ONE_MUTANT: &str = r#"{"region": "shelf/models.py:8", "sample": 1, "no_confirm": true}"#;
const PASSWORD: &str = "made-up-Pa55";
const MARIADB_CLIENT: &str = "\
import os, sys, pymysql
server = pymysql.connect(host='127.0.0.1', port=int(os.environ['MARIADB_PORT']), user='fang', password=sys.argv[1])
cursor = server.cursor()
cursor.execute(sys.argv[2])
print(*(row[0] for row in cursor.fetchall()), sep='\\n')";

#[derive(Clone, Copy)]
pub enum Server {
    Postgres,
    MariaDb,
}

impl Server {
    /// For one test at a time, with the developer's databases and no others.
    pub fn reserve(self) -> MutexGuard<'static, ()> {
        static TURNS: [Mutex<()>; 2] = [const { Mutex::new(()) }; 2];
        let turn = TURNS[self as usize].lock();
        for name in self.databases() {
            self.sql(&format!("DROP DATABASE {name}"));
        }
        for name in [
            "shelf",
            "test_shelf",
            "kept_shelf",
            "test_fang_0123456789_0123abcd",
        ] {
            self.sql(&format!("CREATE DATABASE {name}"));
        }
        turn.unwrap_or_else(PoisonError::into_inner)
    }

    fn sql(self, statement: &str) -> String {
        succeed(&mut match self {
            Self::Postgres => with("psql", ["-XAtd", "postgres", "-c", statement]),
            Self::MariaDb => with(&*WITH_PLUGINS, ["-c", MARIADB_CLIENT, PASSWORD, statement]),
        })
    }

    pub fn databases(self) -> Vec<String> {
        let names = self.sql(match self {
            Self::Postgres => "SELECT datname FROM pg_database ORDER BY 1",
            Self::MariaDb => "SHOW DATABASES",
        });
        let is_made = |name: &&str| name.contains("shelf") || name.starts_with("test_");
        names.lines().filter(is_made).map(str::to_owned).collect()
    }

    /// `more` is Python that may change `default` and `DATABASES`.
    fn project(self, more: &str) -> Project {
        let project = Project::copy_of("tests/fixtures/databases");
        let server = match self {
            Self::Postgres => "default.update(ENGINE='django.db.backends.postgresql')",
            Self::MariaDb => {
                "import pymysql\npymysql.install_as_MySQLdb()\n\
                 default.update(ENGINE='django.db.backends.mysql', USER='fang', HOST='127.0.0.1', \
                 PORT=os.environ['MARIADB_PORT'])"
            }
        };
        let settings = format!(
            "import os\nINSTALLED_APPS = ['shelf']\n\
             DEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\n\
             default = dict(NAME='shelf', PASSWORD=os.environ['SHELF_PASSWORD'])\n\
             DATABASES = dict(default=default)\n{server}\n{more}\n"
        );
        project.write("settings.py", settings);
        project
    }
}

fn with(program: impl AsRef<Path>, args: [&str; 4]) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(args);
    command
}

fn fang(project: &Project, runner: &str) -> Command {
    let mut command = fang_command(project, runner);
    command.env("SHELF_PASSWORD", PASSWORD);
    command
}

fn test_one_mutant(project: &Project, runner: &str) {
    project.write(".fang.json", ONE_MUTANT);
    let report = Run::of(&mut fang(project, runner)).exits(0).report();
    assert!(!report.0["notices"].to_string().contains("database"));
    assert_eq!(report.count("killed") + report.count("survived"), 1);
}

fn add_back_ends(project: &Project) {
    for (path, bytes) in Project::copy_of("tests/fixtures/database_back_ends").files() {
        project.write(&path, bytes);
    }
}

#[test]
#[ignore = "needs a MariaDB server, which tests/services/run starts"]
fn mariadb_has_a_database_for_each_worker_and_the_developers_stay() {
    let server = Server::MariaDb;
    let (_turn, before) = (server.reserve(), server.databases());
    server.sql("CREATE TABLE kept_shelf.precious (id int)");
    let settings = "default['TEST'] = dict(NAME='kept_shelf')\n\
        DATABASES['replica'] = dict(default, TEST=dict(MIRROR='default'))";
    let project = server.project(settings);
    let log = project.home.join("cache-migrations");
    check_on(&mut fang(&project, RUNNERS[0]));
    for runner in [RUNNERS[1], SHELL] {
        test_one_mutant(&project, runner);
    }
    // Tests that roll back leave the database as it was, so only the baseline migrates.
    fs::remove_file(&log).unwrap();
    test_one_mutant(
        &project,
        "python manage.py test --keepdb shelf.tests.StockTest",
    );
    assert_eq!(fs::read(log).unwrap().len(), 1);
    assert_eq!(server.databases(), before);
    assert_eq!(server.sql("SHOW TABLES FROM kept_shelf"), "precious\n");
}

#[test]
#[ignore = "needs a PostgreSQL server, which tests/services/run starts"]
fn a_third_party_back_end_and_the_clones_of_a_shell_command_leave_nothing() {
    let server = Server::Postgres;
    let (_turn, before) = (server.reserve(), server.databases());
    let project = server.project("default['ENGINE'] = 'third_party'");
    add_back_ends(&project);
    test_one_mutant(&project, RUNNERS[0]);
    assert_eq!(server.databases(), before);
    // With `--keepdb` only fang drops the clones. A test that commits would spoil the next run.
    let parallel = format!("{SHELL} --keepdb --parallel 2");
    let project = server.project("");
    let second = "class Second(StockTest):\n    pass\n\n\nclass CommittingTest:";
    project.replace(
        "shelf/tests.py",
        "class CommittingTest(TransactionTestCase):",
        second,
    );
    test_one_mutant(&project, &parallel);
    assert_eq!(server.databases(), before);
}

/// A run whose tests have their databases, and wait for as long as `HOLD` is set.
struct HeldRun(Child);

impl HeldRun {
    fn start(project: &Project) -> Self {
        let held = project.home.join("cache-held");
        let wait = "def test_the_first_stock(self):\n        import os, time\n        \
            if 'HOLD' in os.environ:\n            \
            open(os.environ['HOLD'], 'w').close()\n            time.sleep(600)";
        project.replace("shelf/tests.py", "def test_the_first_stock(self):", wait);
        project.write(".fang.json", ONE_MUTANT);
        let mut command = fang(project, RUNNERS[0]);
        command
            .env("HOLD", &held)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut run = Self(command.spawn().unwrap());
        let deadline = Instant::now() + Duration::from_secs(120);
        while !held.exists() {
            assert!(Instant::now() < deadline && run.0.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(20));
        }
        run
    }
}

impl Drop for HeldRun {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn check_sigkill(server: Server) {
    let (_turn, before) = (server.reserve(), server.databases());
    let (project, elsewhere) = (server.project(""), server.project(""));
    let held = HeldRun::start(&project);
    let alive = server.databases();
    assert!(alive.len() > before.len());
    let are_all_there = || {
        let now = server.databases();
        alive.iter().all(|name| now.contains(name))
    };
    // The second has a home of its own, as a run on another machine does.
    test_one_mutant(&project, RUNNERS[0]);
    test_one_mutant(&elsewhere, RUNNERS[0]);
    assert!(are_all_there());

    drop(held);
    let mut grep = Command::new("grep");
    grep.args(["-rlF", "-D", "skip", PASSWORD])
        .arg(&project.home);
    assert_eq!(Run::of(&mut grep).exits(1).stdout, "");
    assert!(are_all_there());
    test_one_mutant(&project, RUNNERS[0]);
    assert_eq!(server.databases(), before);
}

#[test]
#[ignore = "needs a PostgreSQL server, which tests/services/run starts"]
fn the_next_run_drops_what_a_killed_one_left_on_postgres() {
    check_sigkill(Server::Postgres);
}

#[test]
#[ignore = "needs a MariaDB server, which tests/services/run starts"]
fn the_next_run_drops_what_a_killed_one_left_on_mariadb() {
    check_sigkill(Server::MariaDb);
}

#[test]
fn oracles_test_user_and_tablespaces_are_each_workers_own() {
    for test in [
        "DATAFILE='/u01/kept.dbf'",
        "CREATE_DB=False",
        "CREATE_USER=False",
    ] {
        let project = Project::copy_of("tests/fixtures/databases");
        add_back_ends(&project);
        let server = project.home.join("oracle");
        fs::create_dir(&server).unwrap();
        let kept = [
            "TABLESPACE test_shelf",
            "TABLESPACE test_shelf_temp",
            "USER test_shelf",
        ];
        for name in kept {
            fs::write(server.join(name), "kept").unwrap();
        }
        let settings = format!(
            "DATABASES = dict(default=dict(ENGINE='oracle_like', NAME={server:?}, \
             USER='shelf', PASSWORD='made-up', TEST=dict({test})))\n"
        );
        project.write("settings.py", settings);
        project.write("shelf/models.py", "def double(n):\n    return n * 2\n");
        let tests = "from django.test import SimpleTestCase\nfrom shelf.models import double\n\
            class T(SimpleTestCase):\n    databases = {'default'}\n    \
            def test(self):\n        self.assertEqual(double(3), 6)\n";
        project.write("shelf/tests.py", tests);
        // Mutants of the stand-in would wreck its server.
        project.write(".fang.json", r#"{"region": "shelf/models.py"}"#);
        let report = Run::of(&mut fang(&project, RUNNERS[0])).exits(0).report();
        assert_eq!(report.0["notices"].to_string(), "[]", "{test}");
        assert_eq!(report.status("return n / 2"), "killed");
        assert_eq!(fs::read_dir(&server).unwrap().count(), kept.len(), "{test}");
        for name in kept {
            assert_eq!(fs::read_to_string(server.join(name)).unwrap(), "kept");
        }
    }
}

#[test]
fn a_shell_command_leaves_the_developers_sqlite_file_alone() {
    let project = Project::copy_of("tests/fixtures/databases");
    let kept = project.home.join("kept.sqlite3");
    fs::write(&kept, "kept").unwrap();
    let test = format!("DATABASES['default']['TEST'] = dict(NAME={kept:?})\nif False:");
    project.replace("settings.py", "if \"PGPORT\" in os.environ:", &test);
    test_one_mutant(&project, SHELL);
    assert_eq!(fs::read_to_string(kept).unwrap(), "kept");
}
