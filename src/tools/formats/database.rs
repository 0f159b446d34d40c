//! Queries a copy of an SQLite file, since even a read-only connection may write beside it.

use std::fs;
use std::path::PathBuf;

use rusqlite::{Connection, ErrorCode, Row};

use super::{Input, Reading};

/// Where SQLite keeps what has not reached the main file.
const SIDE_FILES: [&str; 2] = ["-wal", "-journal"];

pub fn query<T>(
    input: &Input,
    sql: &str,
    row: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Reading<Vec<T>> {
    let uncopied = |error| format!("it cannot be copied to the temp folder: {error}");
    let folder = tempfile::tempdir().map_err(uncopied)?;
    let copy = folder.path().join("results");
    fs::write(&copy, input.bytes()).map_err(uncopied)?;
    for (path, ending) in input
        .path
        .iter()
        .flat_map(|it| SIDE_FILES.map(|end| (it, end)))
    {
        let beside = |path: &PathBuf| PathBuf::from(format!("{}{ending}", path.display()));
        if beside(path).symlink_metadata().is_ok_and(|it| it.is_file()) {
            fs::copy(beside(path), beside(&copy)).map_err(uncopied)?;
        }
    }
    let rows = || -> rusqlite::Result<_> {
        let connection = Connection::open(&copy)?;
        // A view in place of a table could run without end.
        connection.set_db_config(
            rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW,
            false,
        )?;
        connection.prepare(sql)?.query_map([], row)?.collect()
    };
    rows().map_err(|error: rusqlite::Error| match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            "the database is truncated or damaged".to_owned()
        }
        _ => error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned(),
    })
}
