//! One worker's fork servers, for the test programs that it starts again and again.

use std::collections::HashMap;
use std::ffi::OsString;

use crate::lang::rust::runtime::layout::{ARGUMENT_BYTES, SERVER_VARIABLE};
use crate::sandbox::{ForkServer, Launch, Limits};

/// Of all workers together. Each takes two of fang's file descriptors.
const MOST_SERVERS: usize = 192;
/// A server costs one more start, so a program that runs only this often gets none.
const STARTS_WITHOUT_SERVER: usize = 2;
/// How many arguments a fork that runs single tests can have.
const SELECTION_SLOTS: usize = 256;

/// A program, and whether all of it runs. That needs no standard harness, and so needs a server
/// with the exact count of arguments.
pub type ServerKey = (usize, bool);

pub struct Servers {
    running: HashMap<ServerKey, ForkServer>,
    starts: HashMap<ServerKey, usize>,
    /// Those that the running servers were started under.
    limits: Limits,
    most: usize,
}

impl Servers {
    pub fn new(workers: usize, limits: Limits) -> Self {
        Self {
            running: HashMap::new(),
            starts: HashMap::new(),
            limits,
            most: MOST_SERVERS / workers,
        }
    }

    /// The server for a run with `args`, if it is worth having. `launch` has no arguments yet.
    pub fn get(
        &mut self,
        key @ (_, is_whole): ServerKey,
        args: &[OsString],
        limits: Limits,
        launch: impl FnOnce() -> Launch,
    ) -> Option<&mut ForkServer> {
        if limits != self.limits {
            self.running.clear();
            self.starts.clear();
            self.limits = limits;
        }
        let bytes: usize = args.iter().map(|it| it.len() + 1).sum();
        if args.len() > SELECTION_SLOTS || bytes > ARGUMENT_BYTES {
            return None;
        }
        let starts = self.starts.entry(key).or_default();
        *starts += 1;
        if *starts == STARTS_WITHOUT_SERVER + 1 && self.running.len() < self.most {
            let launch = launch().env(SERVER_VARIABLE.trim_end_matches('\0'), "1");
            let launch = match is_whole {
                true => launch.args(args),
                false => launch.args(["fang-no-test"; SELECTION_SLOTS]),
            };
            self.running
                .extend(ForkServer::start(launch).map(|it| (key, it)));
        }
        self.running.get_mut(&key)
    }

    /// The program is started anew from now on.
    pub fn give_up(&mut self, key: ServerKey) {
        self.running.remove(&key);
    }
}
