//! The text for which Rust code is left alone, besides ignore comments.

use std::collections::BTreeSet;

use super::discover::{MANIFEST, is_generated};
use super::mutate::{self, Declarations};
use crate::model::{Filter, SkipMark, Source};
use crate::settings::MutationSettings;

/// For a source or a manifest.
pub fn find(source: &Source) -> Vec<SkipMark> {
    if source.path.ends_with(MANIFEST) {
        return Vec::from_iter(is_for_fuzzing(source).then_some(SkipMark::File("a fuzz target")));
    }
    if is_generated(&source.text) {
        return vec![SkipMark::File("generated code")];
    }
    // Few files are worth a second parse.
    if !source.text.contains("mutants") {
        return Vec::new();
    }
    let found = mutate::find(
        source,
        &Declarations::default(),
        &MutationSettings::default(),
        false,
    );
    let declined = found.into_iter().flat_map(|found| found.declined);
    let skipped = declined.filter(|it| it.filter == Filter::SkipAttribute);
    let marks = skipped.map(|it| SkipMark::Code("#[mutants::skip]", it.span));
    Vec::from_iter(BTreeSet::from_iter(marks))
}

fn is_for_fuzzing(manifest: &Source) -> bool {
    let root = toml::Value::Table(manifest.text.parse().unwrap_or_default());
    let mut keys = ["package", "metadata", "cargo-fuzz"].into_iter();
    keys.try_fold(&root, |table, key| table.get(key)) == Some(&toml::Value::Boolean(true))
}
