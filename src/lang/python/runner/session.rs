//! One test process, fresh or forked, followed from its first message to its end.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::protocol::{Message, Request, RunConfig};
use crate::model::{Error, Result};
use crate::runner::{Cost, Limit};
use crate::sandbox::{
    Channel, Deadline, Exit, Launch, Process, ProcessGroup, Received, Stop, Usage,
};

/// For things that take no time unless something is badly wrong.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Session {
    handle: Handle,
    pid: u32,
    channel: Channel,
    /// The CPU time that it had used when it was last ready for a trial.
    cpu: Duration,
    /// Whether a reused process has ended its trial, and left nothing running.
    pub is_ready: bool,
    /// Whether it was still busy when it was last followed.
    pub is_stuck: bool,
}

enum Handle {
    Fresh(Process),
    Fork(ProcessGroup),
}

#[derive(Debug, PartialEq, Eq)]
pub enum SessionEnd {
    Paused {
        /// Why it cannot be forked.
        obstacle: Option<String>,
    },
    /// The swap has failed, since a function does not have the code of its file.
    Rewritten,
    /// A reused process has ended a trial without a failure.
    Ready(Cost),
    /// It has refused one, since earlier trials have left state behind.
    Stale,
    Passed(Cost),
    Failed {
        test: String,
        /// The name of its class.
        exception: String,
        is_rechecked: bool,
    },
    /// The tests could not be imported or collected.
    Broken {
        detail: String,
        within: Option<PathBuf>,
    },
    /// The process ended badly without a failed test.
    Died {
        exit: Exit,
        /// The one under way.
        test: Option<String>,
    },
    Runaway {
        test: Option<String>,
        /// Whether it was called without pytest's hooks.
        is_direct: bool,
    },
    Hung {
        test: Option<String>,
    },
    Unusable,
}

pub struct Watch<'a> {
    /// The limit for a test, or with `None` for what comes before, between or after tests. It is asked
    /// again while the step lasts.
    pub limit: &'a dyn Fn(Option<&str>) -> Limit,
    pub observe: &'a mut dyn FnMut(&Message),
    pub stop: &'a Stop,
}

impl Session {
    pub fn start(
        launch: &Launch,
        setup: &serde_json::Value,
        config: &RunConfig,
        stop: &Stop,
    ) -> Result<Self> {
        let (process, mut channel) = launch.connect()?;
        channel.send(&Request::Start { setup, config }, None)?;
        // Nothing before the greeting is the tests' doing, so no failure there is a verdict.
        let limit = Some(Instant::now() + REPLY_TIMEOUT);
        match channel.receive(limit, stop)? {
            Received::Message(Message::Hello { pid }) => {
                Ok(Self::new(Handle::Fresh(process), pid, channel))
            }
            _ => Err(Error::new(
                "fang's test runner did not start in the project's Python",
                "Check --python and --max-memory; `fang doctor` shows which interpreter is used.",
            )),
        }
    }

    /// Asks this paused process for a child.
    pub fn fork(&mut self, config: &RunConfig) -> Result<Self> {
        let (mut channel, far_end) = Channel::pair()?;
        self.channel
            .send(&Request::Fork { config }, Some(far_end))?;
        let Message::Hello { pid } = reply(&mut channel)? else {
            return Err(lost());
        };
        let group = ProcessGroup::led_by(pid).ok_or_else(lost)?;
        Ok(Self::new(Handle::Fork(group), pid, channel))
    }

    fn new(handle: Handle, pid: u32, channel: Channel) -> Self {
        Self {
            handle,
            pid,
            channel,
            cpu: Duration::ZERO,
            is_ready: false,
            is_stuck: false,
        }
    }

    pub fn send(&mut self, request: &Request) -> Result<()> {
        self.is_ready = false;
        self.channel.send(request, None)
    }

    /// `parent` is the process that this one was forked from, which alone can tell how it ended.
    pub fn follow(
        &mut self,
        runs_whole_suite: bool,
        parent: Option<&mut Self>,
        watch: &mut Watch,
    ) -> Result<SessionEnd> {
        let began = Instant::now();
        let mut step = Step::new(None, self.cpu, (watch.limit)(None));
        let mut failure = None;
        let mut cost = Cost::default();
        let end = loop {
            if step
                .limit
                .total
                .is_some_and(|total| began.elapsed() > total)
            {
                break SessionEnd::Hung { test: step.test };
            }
            let message = match self
                .channel
                .receive(Some(Instant::now() + Deadline::LOOK_INTERVAL), watch.stop)?
            {
                Received::Message(message) => message,
                Received::TimedOut => {
                    step.set_limit((watch.limit)(step.test.as_deref()));
                    match step.overrun(self.pid) {
                        Some(outcome) => break outcome,
                        None => continue,
                    }
                }
                Received::Closed if failure.is_some() => break SessionEnd::Unusable,
                Received::Closed => match self.exit(parent)? {
                    // A test may end the process with status 0, which only a whole run can judge.
                    Exit::Code(0) if runs_whole_suite => {
                        break SessionEnd::Passed(cost);
                    }
                    exit => {
                        break SessionEnd::Died {
                            exit,
                            test: step.test,
                        };
                    }
                },
            };
            (watch.observe)(&message);
            match message {
                Message::Test {
                    name,
                    cpu,
                    is_direct,
                    ..
                } => {
                    let limit = (watch.limit)(Some(&name));
                    step = Step::new(Some(name), seconds(cpu), limit);
                    step.is_direct = is_direct;
                }
                Message::Failed { name, exception } => {
                    failure.get_or_insert(SessionEnd::Failed {
                        test: name,
                        exception,
                        is_rechecked: false,
                    });
                }
                Message::Rechecked => {
                    if let Some(SessionEnd::Failed { is_rechecked, .. }) = &mut failure {
                        *is_rechecked = true;
                    }
                }
                Message::Finished { cpu } => {
                    cost = Cost {
                        wall: began.elapsed(),
                        cpu: seconds(cpu),
                        hits: None,
                    };
                    if !runs_whole_suite || failure.is_some() {
                        break SessionEnd::Passed(cost);
                    }
                    // A whole run includes the interpreter's shutdown, which is akin to start-up.
                    step = Step::new(None, cost.cpu, (watch.limit)(None));
                }
                Message::Paused { obstacle } => break SessionEnd::Paused { obstacle },
                Message::Ready { cpu, is_idle } => {
                    let before = std::mem::replace(&mut self.cpu, seconds(cpu));
                    self.is_ready = is_idle;
                    break SessionEnd::Ready(Cost {
                        cpu: self.cpu.saturating_sub(before),
                        ..Cost::of_wall(began.elapsed())
                    });
                }
                Message::Rewritten => break SessionEnd::Rewritten,
                Message::Stale => break SessionEnd::Stale,
                Message::Deadlock => break step.runaway(),
                Message::Broken { detail, within } => break SessionEnd::Broken { detail, within },
                Message::Between { cpu } => {
                    step = Step::new(None, seconds(cpu), (watch.limit)(None))
                }
                Message::Unusable => break SessionEnd::Unusable,
                _ => {}
            }
        };
        self.is_stuck = matches!(end, SessionEnd::Runaway { .. } | SessionEnd::Hung { .. });
        Ok(failure.unwrap_or(end))
    }

    fn exit(&mut self, parent: Option<&mut Self>) -> Result<Exit> {
        match (&mut self.handle, parent) {
            (Handle::Fresh(process), _) => {
                Ok(process.wait(REPLY_TIMEOUT)?.unwrap_or(Exit::TimedOut))
            }
            (Handle::Fork(group), Some(parent)) => {
                // The status of a process that is already exiting is settled.
                group.kill();
                parent
                    .channel
                    .send(&Request::Reap { reap: self.pid }, None)?;
                match reply(&mut parent.channel)? {
                    Message::Reaped { code: code @ 0.. } => Ok(Exit::Code(code)),
                    Message::Reaped { code } => Ok(Exit::Signal(-code)),
                    _ => Err(lost()),
                }
            }
            (Handle::Fork(_), None) => Ok(Exit::TimedOut),
        }
    }
}

/// One test, or the stretch before or after the tests.
struct Step {
    test: Option<String>,
    is_direct: bool,
    began: Instant,
    cpu_before: Duration,
    starved_before: Option<Duration>,
    limit: Limit,
    deadline: Deadline,
}

impl Step {
    fn new(test: Option<String>, cpu_before: Duration, limit: Limit) -> Self {
        Self {
            test,
            is_direct: false,
            began: Instant::now(),
            cpu_before,
            starved_before: None,
            deadline: Deadline::new(limit.clock, limit.sleep),
            limit,
        }
    }

    fn set_limit(&mut self, limit: Limit) {
        if limit != self.limit {
            (self.limit, self.deadline) = (limit, Deadline::new(limit.clock, limit.sleep));
        }
    }

    fn runaway(&mut self) -> SessionEnd {
        SessionEnd::Runaway {
            test: self.test.take(),
            is_direct: self.is_direct,
        }
    }

    fn overrun(&mut self, pid: u32) -> Option<SessionEnd> {
        let usage = Usage::of(pid).unwrap_or_default();
        let cpu = usage.cpu.saturating_sub(self.cpu_before);
        // The clock stands still while a busy machine keeps the test from running.
        let starved = usage
            .starved
            .saturating_sub(*self.starved_before.get_or_insert(usage.starved));
        let clock = self.began.elapsed().saturating_sub(starved);
        if self.limit.cpu.is_some_and(|limit| cpu > limit) {
            Some(self.runaway())
        } else if self.deadline.has_passed(pid, clock) {
            Some(SessionEnd::Hung {
                test: self.test.take(),
            })
        } else {
            None
        }
    }
}

pub fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// Not cut short by a stop, so that a fork is never left without an owner.
fn reply(channel: &mut Channel) -> Result<Message> {
    match channel.receive(Some(Instant::now() + REPLY_TIMEOUT), &Stop::default())? {
        Received::Message(message) => Ok(message),
        Received::Closed | Received::TimedOut => Err(lost()),
    }
}

fn lost() -> Error {
    Error::new(
        "a paused test process stopped answering",
        "Run again; if it recurs, lower --jobs or use --engine plain.",
    )
}
