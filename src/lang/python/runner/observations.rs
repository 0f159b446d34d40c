//! What the observers of one run have written down.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::Deserialize;

use crate::model::{Difference, Evidence, Rewrite};

/// Each subject has two: the evaluations begun, and those that ended without an exception.
const COUNTER_BYTES: usize = 8;

#[derive(Default)]
pub struct Observations {
    /// The tests passed, so what was not seen did not happen.
    pub is_complete: bool,
    /// By probe, in order of time. `None` is an import, or code outside the tests.
    hit_by: BTreeMap<usize, Vec<Option<String>>>,
    counters: Vec<u64>,
    notes: BTreeMap<usize, Vec<Note>>,
}

#[derive(Deserialize)]
#[serde(tag = "note", rename_all = "snake_case")]
enum Note {
    Differed {
        before: Option<String>,
        after: Option<String>,
    },
    Skipped,
    /// `gap` is how far apart the two sides of a comparison were.
    Same {
        operands: Vec<(String, String)>,
        gap: Option<f64>,
    },
    Unknown {
        reason: String,
    },
}

impl Observations {
    pub fn make_room(folder: &Path, subjects: usize) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join("notes"), "")?;
        fs::write(
            folder.join("counters"),
            vec![0; 2 * COUNTER_BYTES * subjects],
        )
    }

    pub fn read(
        folder: &Path,
        hit_by: BTreeMap<usize, Vec<Option<String>>>,
        mut is_complete: bool,
    ) -> io::Result<Self> {
        let mut notes = BTreeMap::<_, Vec<_>>::new();
        for line in fs::read_to_string(folder.join("notes"))?.lines() {
            match serde_json::from_str::<(usize, Note)>(line) {
                Ok((subject, note)) => notes.entry(subject).or_default().push(note),
                Err(_) => is_complete = false,
            }
        }
        let counters = fs::read(folder.join("counters"))?;
        let (counters, _) = counters.as_chunks::<COUNTER_BYTES>();
        Ok(Self {
            is_complete,
            hit_by,
            counters: counters.iter().copied().map(u64::from_ne_bytes).collect(),
            notes,
        })
    }

    pub fn was_hit(&self, probe: usize) -> bool {
        self.hit_by.contains_key(&probe)
    }

    /// None if an import was first, since the values that were noted are then not a test's.
    pub fn tests(&self, probe: usize) -> Vec<String> {
        let hits = self.hit_by.get(&probe).into_iter().flatten();
        let mut tests = Vec::from_iter(hits.map_while(Clone::clone));
        tests.dedup();
        tests
    }

    pub fn evidence(&self, subject: usize, observed: Rewrite) -> Evidence {
        let unknown = |reason: &str| Evidence::Unknown {
            reason: reason.to_owned(),
        };
        let (mut doubt, mut sames) = (None, Vec::new());
        for note in self.notes.get(&subject).into_iter().flatten() {
            let difference = match note {
                Note::Differed { before, after } => Difference::Value {
                    from: before.clone(),
                    to: after.clone(),
                },
                Note::Skipped => Difference::Skipped,
                Note::Same { operands, gap } => {
                    sames.push((gap, operands));
                    continue;
                }
                Note::Unknown { reason } => {
                    doubt.get_or_insert(reason);
                    continue;
                }
            };
            return Evidence::NotAsserted {
                observed,
                difference,
            };
        }
        let evaluations = match (doubt, self.counters.get(2 * subject..2 * subject + 2)) {
            _ if !self.is_complete => return unknown("the tests do not pass under observation"),
            (Some(reason), _) => return unknown(reason),
            (_, Some(&[begun, ended])) if begun != ended => {
                return unknown("it raised an exception");
            }
            (_, Some(&[_, ended @ (1..)])) => ended,
            _ => return unknown("it did not run under observation"),
        };
        let measured = sames
            .iter()
            .filter_map(|(gap, operands)| Some(((**gap)?, *operands)));
        let nearest = measured
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, operands)| operands);
        let only = sames.first().map(|(_, operands)| *operands);
        let only = only.filter(|only| sames.iter().all(|(_, operands)| operands == only));
        Evidence::NeverDiffered {
            observed,
            evaluations,
            closest: nearest.or(only).cloned().unwrap_or_default(),
        }
    }
}
