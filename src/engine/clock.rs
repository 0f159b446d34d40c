//! Keeps what the report needs of the run's events: the time of each phase, and the notices.

use std::time::Instant;

use parking_lot::Mutex;

use crate::model::{Event, Phase, PhaseTime, Timings};

pub struct PhaseClock {
    began: Instant,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    phases: Vec<(Phase, Instant)>,
    notices: Vec<String>,
}

impl PhaseClock {
    pub fn new(began: Instant) -> Self {
        Self {
            began,
            seen: Mutex::default(),
        }
    }

    /// False for a notice that has been given already, as by another baseline of the same suite.
    pub fn observe(&self, event: &Event) -> bool {
        match event {
            Event::Phase { phase, .. } => self.seen.lock().phases.push((*phase, Instant::now())),
            Event::Notice(text) if self.seen.lock().notices.contains(text) => return false,
            Event::Notice(text) => self.seen.lock().notices.push(text.clone()),
            Event::Step(_) | Event::Activity(_) | Event::Aside(_) => {}
        }
        true
    }

    pub fn finish(&self) -> (Timings, Vec<String>) {
        let (seen, now) = (self.seen.lock(), Instant::now());
        let ends = seen
            .phases
            .iter()
            .skip(1)
            .map(|(_, began)| *began)
            .chain([now]);
        let mut phases = Vec::<PhaseTime>::new();
        for ((phase, began), end) in seen.phases.iter().zip(ends) {
            let seconds = (end - *began).as_secs_f64();
            match phases.iter_mut().find(|known| known.name == phase.name()) {
                Some(known) => known.seconds += seconds,
                None => phases.push(PhaseTime {
                    name: phase.name().to_owned(),
                    seconds,
                }),
            }
        }
        let to_millis = |seconds: f64| (seconds * 1000.0).round() / 1000.0;
        for phase in &mut phases {
            phase.seconds = to_millis(phase.seconds);
        }
        let total_seconds = to_millis((now - self.began).as_secs_f64());
        (
            Timings {
                total_seconds,
                phases,
                ..Timings::default()
            },
            seen.notices.clone(),
        )
    }
}
