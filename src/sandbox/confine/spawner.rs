//! Threads that have confined themselves, and pass that on to each process that they start.
//!
//! Linux confines a thread and its descendants. Setting that up once spares each start the cost.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::Mechanism;

/// The mechanism, and whether it notes reads.
type Kind = (Mechanism, bool);

#[derive(Debug, Default)]
pub struct Spawners(Mutex<HashMap<Kind, Spawner>>);

#[derive(Debug)]
struct Spawner {
    commands: Sender<Command>,
    children: Receiver<io::Result<Child>>,
}

impl Spawners {
    /// `prepare` gives what a new thread of this kind runs to confine itself.
    pub fn spawn<Confine: FnOnce() -> io::Result<()> + Send + 'static>(
        &self,
        kind: Kind,
        prepare: impl FnOnce() -> io::Result<Confine>,
        command: Command,
    ) -> io::Result<Child> {
        let mut spawners = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spawner = match spawners.entry(kind) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(Spawner::start(prepare()?)?),
        };
        spawner.commands.send(command).map_err(io::Error::other)?;
        spawner.children.recv().map_err(io::Error::other)?
    }
}

impl Spawner {
    fn start(confine: impl FnOnce() -> io::Result<()> + Send + 'static) -> io::Result<Self> {
        let ((commands, inbox), (outbox, children)) = (channel::<Command>(), channel());
        thread::Builder::new().spawn(move || {
            let confined = confine();
            for mut command in inbox {
                let child = match &confined {
                    Ok(()) => command.spawn(),
                    Err(error) => Err(io::Error::other(format!("cannot confine it: {error}"))),
                };
                // The command holds the child's ends of its pipes and socket.
                drop(command);
                let _ = outbox.send(child);
            }
        })?;
        Ok(Self { commands, children })
    }
}
