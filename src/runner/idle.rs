//! The processes that runners keep between two runs. They may hold a port, a lock or a database.

use std::any::Any;
use std::collections::HashMap;

use parking_lot::Mutex;

/// At most one for each worker, whatever its suite. Dropping one ends it.
#[derive(Default)]
pub struct IdleProcesses(Mutex<HashMap<usize, Box<dyn Any + Send>>>);

impl IdleProcesses {
    pub fn keep(&self, worker: usize, process: impl Any + Send) {
        self.0.lock().insert(worker, Box::new(process));
    }

    /// One of another type is ended.
    pub fn take<T: Any>(&self, worker: usize) -> Option<T> {
        let process = self.0.lock().remove(&worker)?;
        process.downcast().ok().map(|it| *it)
    }

    pub fn end(&self, worker: usize) {
        let process = self.0.lock().remove(&worker);
        drop(process);
    }

    pub fn end_all(&self) {
        let processes = std::mem::take(&mut *self.0.lock());
        drop(processes);
    }
}
