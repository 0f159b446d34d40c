//! Tells tests and their helpers from sources, in any language.

use std::sync::Arc;

use super::{Context, LANGUAGES};

/// Both take a path relative to the project folder.
pub type ReadFile<'a> = Arc<dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'a>;
pub type IsTest<'a> = Box<dyn Fn(&str) -> bool + Sync + 'a>;

/// One for each of `LANGUAGES`.
pub struct TestFiles<'a>(Vec<IsTest<'a>>);

impl<'a> TestFiles<'a> {
    pub fn new(read: ReadFile<'a>) -> Self {
        let of_each = LANGUAGES.iter().map(|it| it.test_files(Arc::clone(&read)));
        Self(of_each.collect())
    }

    pub fn of(context: &'a Context) -> Self {
        Self::new(Arc::new(|path| context.read_source(path).ok()))
    }

    pub fn holds(&self, path: &str) -> bool {
        let mut languages = LANGUAGES.iter().zip(&self.0);
        languages.any(|(language, is_test)| language.claims(path) && is_test(path))
    }
}
