//! Threads that have confined themselves, and pass that on to each process that they start.
//!
//! Linux confines a thread and its descendants. Setting that up once spares each start the cost.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use parking_lot::Mutex;

use super::Mechanism;
use crate::sandbox::child::{Child, Start};

/// The mechanism, and whether it notes reads.
type Kind = (Mechanism, bool);

#[derive(Debug, Default)]
pub struct Spawners(Mutex<HashMap<Kind, Spawner>>);

#[derive(Debug)]
struct Spawner {
    starts: Sender<Start>,
    children: Receiver<io::Result<Child>>,
}

impl Spawners {
    /// `prepare` returns the closure with which a new thread of this kind confines itself.
    pub fn spawn<Confine: FnOnce() -> io::Result<()> + Send + 'static>(
        &self,
        kind: Kind,
        prepare: impl FnOnce() -> io::Result<Confine>,
        start: Start,
    ) -> io::Result<Child> {
        let mut spawners = self.0.lock();
        let spawner = match spawners.entry(kind) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(Spawner::start(prepare()?)?),
        };
        spawner.starts.send(start).map_err(io::Error::other)?;
        spawner.children.recv().map_err(io::Error::other)?
    }
}

impl Spawner {
    fn start(confine: impl FnOnce() -> io::Result<()> + Send + 'static) -> io::Result<Self> {
        let ((starts, inbox), (outbox, children)) = (channel::<Start>(), channel());
        thread::Builder::new().spawn(move || {
            let confined = confine();
            for start in inbox {
                let child = match &confined {
                    Ok(()) => start.quickly(),
                    Err(error) => Err(io::Error::other(format!("cannot confine it: {error}"))),
                };
                let _ = outbox.send(child);
            }
        })?;
        Ok(Self { starts, children })
    }
}
