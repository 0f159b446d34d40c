//! Django's test databases: one for each worker, migrated only where an edit could matter.

use std::fs;
use std::process::Command;

use crate::database_servers::Server;
use crate::pythons::WITH_PLUGINS;
use crate::support::{Project, Report, Run, succeed};

pub const RUNNERS: [&str; 2] = [
    "python manage.py test",
    "python -m pytest --ds=settings -p no:randomly shelf/tests.py",
];

pub fn fang_command(project: &Project, runner: &str) -> Command {
    let mut command = project.fang_command(&format!(
        "run --all --json --no-cache --jobs 2 --operators arithmetic,comparison \
         --python '{}' --test-command '{runner}'",
        WITH_PLUGINS.display()
    ));
    command.env("XDG_STATE_HOME", project.home.join("state"));
    command
}

fn command_on(project: &Project, runner: &str, port: Option<&str>) -> Command {
    let mut command = fang_command(project, runner);
    match port {
        Some(port) => command.env("PGPORT", port),
        None => command.env_remove("PGPORT"),
    };
    command
}

fn fang(project: &Project, runner: &str, port: Option<&str>) -> Run {
    Run::of(&mut command_on(project, runner, port))
}

/// The verdicts on the whole fixture.
pub fn check_on(fang: &mut Command) -> Report {
    let report = Run::of(fang).exits(0).report();
    assert_eq!(report.0["notices"].to_string(), "[]");
    for (line, status) in [
        ("return self.copies >= 0", "survived"),
        ("return self.copies <= 0", "killed"),
        // Only a migration with the edit shows this one.
        ("return boxes / 2", "killed"),
        // It is stopped after it has committed rows, which must not fail the next.
        ("return Book.objects.create(copies=boxes / 5)", "timeout"),
        (
            "return Book.objects.create(copies=boxes - boxes)",
            "survived",
        ),
    ] {
        assert_eq!(report.status(line), status, "{line}");
    }
    report
}

fn check(runner: &str, port: Option<&str>) -> Report {
    let project = Project::copy_of("tests/fixtures/databases");
    let report = check_on(&mut command_on(&project, runner, port));
    // Without the mutant that the migration runs, the workers share one migration.
    let log = project.home.join("cache-migrations");
    project.write(
        ".fang.json",
        r#"{"region": "shelf/models.py:8", "no_confirm": true}"#,
    );
    fs::remove_file(&log).unwrap();
    assert_eq!(
        fang(&project, runner, port)
            .exits(0)
            .report()
            .mutants()
            .len(),
        2
    );
    assert_eq!(fs::read(log).unwrap().len(), 1);
    report
}

#[test]
fn sqlite_is_restored_for_each_mutant() {
    check(RUNNERS[0], None).agrees_with(&check(RUNNERS[1], None));
}

fn sql(statement: &str) -> String {
    succeed(Command::new("psql").args(["-XAtd", "postgres", "-c", statement]))
}

#[test]
#[ignore = "needs a PostgreSQL server, which tests/services/run starts"]
fn postgres_is_cloned_for_each_worker_and_the_developers_databases_stay() {
    let port = std::env::var("PGPORT").unwrap();
    let _turn = Server::Postgres.reserve();
    let databases = || sql("SELECT oid, datname FROM pg_database ORDER BY oid");
    let before = databases();
    for runner in RUNNERS {
        check(runner, Some(&port));
        assert_eq!(databases(), before);
    }
    crate::reused_processes::check_django(|it| _ = it.env("PGPORT", &port));
    // Neither of these has fang's runner in it: a shell command, and the run that explains a red suite.
    let project = Project::copy_of("tests/fixtures/databases");
    project.write(".fang.json", r#"{"region": "shelf/models.py:8"}"#);
    let report = fang(&project, "true && python manage.py test", Some(&port))
        .exits(0)
        .report();
    assert_eq!(report.status("return self.copies >= 0"), "survived");
    project.replace("shelf/tests.py", "copies, 8", "copies, 9");
    fang(&project, RUNNERS[1], Some(&port))
        .exits(2)
        .says("8 != 9");
    assert_eq!(databases(), before);
}

#[test]
fn a_database_that_is_down_is_a_red_baseline_with_the_drivers_message() {
    let project = Project::copy_of("tests/fixtures/databases");
    let host = format!("\"HOST\": {:?}, \"NAME\": \"shelf\"", project.home);
    project.replace("settings.py", "\"NAME\": \"shelf\"", &host);
    let run = fang(&project, RUNNERS[0], Some("5432")).exits(2);
    run.says("fail without any mutant")
        .says("Is the server running");
}
