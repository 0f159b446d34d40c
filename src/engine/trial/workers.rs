//! Hands out worker numbers, so that no two runs have the same one at once, whatever their package.

use parking_lot::{Mutex, RwLock};

pub struct Workers {
    /// Held for writing by a run that must be the only one.
    machine: RwLock<()>,
    numbers: Vec<Mutex<()>>,
}

impl Workers {
    pub fn new(count: usize) -> Self {
        Self {
            machine: RwLock::default(),
            numbers: (0..count).map(|_| Mutex::default()).collect(),
        }
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// Calls must not nest.
    pub fn lease<T>(&self, number: usize, is_alone: bool, run: impl FnOnce() -> T) -> T {
        if is_alone {
            let _machine = self.machine.write();
            return run();
        }
        let _number = self.numbers[number].lock();
        let _machine = self.machine.read();
        run()
    }
}
