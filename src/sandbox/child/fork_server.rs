//! Has a paused program fork, in place of starting it anew.
//!
//! The server's standard input is a socket. A request is one spare byte and then the fork's
//! arguments, each with a zero byte after it, and carries the fork's three streams. An answer is two
//! native 32-bit numbers: `READY` once, and for each request `STARTED` with the id of a process that
//! leads a new session, and `ENDED` with its status.

use std::ffi::OsString;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{
    AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
    sendmsg, socketpair,
};

const READY: i32 = 0;
const STARTED: i32 = 1;
const ENDED: i32 = 2;
/// For the server to get ready, to fork, and to report a fork that was killed.
const PATIENCE: Duration = Duration::from_secs(5);

/// Fang's end of the socket. One fork runs at a time.
#[derive(Clone, Debug)]
pub struct Connection(Arc<OwnedFd>);

#[derive(Debug)]
pub struct Child {
    server: Connection,
    pid: u32,
    status: Option<ExitStatus>,
}

impl Connection {
    /// Also gives the server's end.
    pub fn pair() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        Ok((Self(Arc::new(ours)), theirs))
    }

    /// A thread that a library has started on loading would be missing from each fork.
    pub fn is_ready(&self, server: u32) -> bool {
        let threads = || std::fs::read_dir(format!("/proc/{server}/task")).map(Iterator::count);
        matches!(self.receive(READY, PATIENCE), Ok(Some(_))) && matches!(threads(), Ok(1))
    }

    pub fn fork(&self, args: &[OsString], streams: &[OwnedFd; 3]) -> io::Result<Child> {
        let mut request = vec![0];
        for arg in args {
            request.extend(arg.as_encoded_bytes());
            request.push(0);
        }
        let streams = streams.each_ref().map(AsFd::as_fd);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&streams));
        sendmsg(
            &*self.0,
            &[IoSlice::new(&request)],
            &mut control,
            SendFlags::NOSIGNAL,
        )?;
        let pid = self
            .receive(STARTED, PATIENCE)?
            .ok_or(io::ErrorKind::TimedOut)?;
        Ok(Child {
            server: self.clone(),
            pid: pid.try_into().map_err(io::Error::other)?,
            status: None,
        })
    }

    /// The value of the next answer, which must be of this kind, if it comes in time.
    fn receive(&self, kind: i32, limit: Duration) -> io::Result<Option<i32>> {
        let began = Instant::now();
        loop {
            let left = Timespec::try_from(limit.saturating_sub(began.elapsed())).ok();
            match poll(&mut [PollFd::new(&*self.0, PollFlags::IN)], left.as_ref()) {
                Ok(0) => return Ok(None),
                Ok(_) => break,
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let mut answer = [[0; 4]; 2];
        let length = rustix::io::read(&*self.0, answer.as_flattened_mut())?;
        let [found, value] = answer.map(i32::from_ne_bytes);
        match length == size_of_val(&answer) && found == kind {
            true => Ok(Some(value)),
            false => Err(io::Error::other("its fork server has ended")),
        }
    }
}

impl Child {
    pub fn id(&self) -> u32 {
        self.pid
    }

    /// Without a limit it is for a fork that was killed. A server that has been stopped would
    /// never answer, so that has a limit too.
    pub fn wait(&mut self, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
        if self.status.is_none() {
            let status = self.server.receive(ENDED, limit.unwrap_or(PATIENCE))?;
            self.status = status.map(ExitStatus::from_raw);
        }
        Ok(self.status)
    }
}
