//! The Node process that holds Vitest or Jest in one worker's copy.

use std::time::{Duration, Instant};

use super::protocol::{HostedSuite, Request, Response};
use crate::model::Result;
use crate::sandbox::{Channel, Launch, Process, Received, Stop};

/// A global teardown may have to stop a server or a container.
const TIME_TO_TEAR_DOWN: Duration = Duration::from_secs(30);
/// Tests may read standard input, so the link to fang moves from there.
const MOVE_LINK: &str = r#"exec "$@" 3<&0 </dev/null"#;

pub struct Host {
    pub suite: HostedSuite,
    /// Closing it asks the process to end.
    channel: Option<Channel>,
    process: Process,
    is_busy: bool,
}

impl Host {
    /// To be followed by the words of a command.
    pub fn launcher() -> Launch {
        Launch::shell(MOVE_LINK).arg("sh")
    }

    /// The inner error says why the runner cannot be hosted.
    pub fn start(
        launch: &Launch,
        limit: Option<Duration>,
        stop: &Stop,
    ) -> Result<std::result::Result<Self, String>> {
        let (process, mut channel) = launch.connect()?;
        Ok(match channel.receive(deadline(limit), stop)? {
            Received::Message(Response::Ready(suite)) => Ok(Self {
                suite,
                channel: Some(channel),
                process,
                is_busy: false,
            }),
            Received::Message(Response::Broken(reason)) => {
                Err(reason.lines().next().unwrap_or_default().to_owned())
            }
            _ => Err("the runner does not start under fang's control".to_owned()),
        })
    }

    /// After anything but a message, the host is of no more use.
    pub fn ask(
        &mut self,
        request: &Request,
        limit: Option<Duration>,
        stop: &Stop,
    ) -> Result<Received<Response>> {
        let Some(channel) = &mut self.channel else {
            return Ok(Received::Closed);
        };
        self.is_busy = true;
        if channel.send(request, None).is_err() {
            return Ok(Received::Closed);
        }
        let received = channel.receive(deadline(limit), stop)?;
        self.is_busy = !matches!(received, Received::Message(_));
        Ok(received)
    }
}

fn deadline(limit: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(limit?)
}

impl Drop for Host {
    fn drop(&mut self) {
        self.channel = None;
        if self.suite.tears_down && !self.is_busy {
            let _ = self.process.wait(TIME_TO_TEAR_DOWN);
        }
    }
}
