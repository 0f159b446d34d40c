//! A program that is started once, and forks for each run. Only Linux has them.

use std::ffi::OsString;

use super::{Finished, Launch};
use crate::model::Result;
use crate::sandbox::{Deadline, Stop};

pub use system::ForkServer;

#[cfg(target_os = "linux")]
mod system {
    use std::ops::ControlFlow;

    use super::{Deadline, Finished, Launch, OsString, Result, Stop};
    use crate::sandbox::Process;
    use crate::sandbox::child::Child;
    use crate::sandbox::child::fork_server::Connection;

    pub struct ForkServer {
        launch: Launch,
        connection: Connection,
        _process: Process,
    }

    impl ForkServer {
        /// `None` if the program does not become a server that is fit to fork.
        pub fn start(launch: Launch) -> Option<Self> {
            let (connection, far_end) = Connection::pair().ok()?;
            let streams = [far_end, launch.null().ok()?, launch.null().ok()?];
            let process = launch.spawn(streams).ok()?;
            connection.is_ready(process.child.id()).then_some(Self {
                launch,
                connection,
                _process: process,
            })
        }

        /// Like `Launch::run`, with these arguments in place of the launch's. After an error the
        /// server is of no further use.
        pub fn run(
            &mut self,
            args: &[OsString],
            deadline: Deadline,
            stop: &Stop,
        ) -> Result<Finished> {
            let launch = &self.launch;
            let fork =
                |streams| launch.adopt(|| self.connection.fork(args, &streams).map(Child::Served));
            launch.supervise(fork, deadline, stop, &mut |_| ControlFlow::Continue(()))
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Deadline, Finished, Launch, OsString, Result, Stop};

    pub enum ForkServer {}

    impl ForkServer {
        pub fn start(_: Launch) -> Option<Self> {
            None
        }

        pub fn run(&mut self, _: &[OsString], _: Deadline, _: &Stop) -> Result<Finished> {
            match *self {}
        }
    }
}
