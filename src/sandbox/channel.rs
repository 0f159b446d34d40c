//! One JSON message a line, over a socket to a child.

use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Stop;
use crate::model::{Error, Result};

#[derive(Debug)]
pub struct Channel {
    socket: BufReader<UnixStream>,
    line: Vec<u8>,
}

#[derive(Debug)]
pub enum Received<T> {
    Message(T),
    Closed,
    TimedOut,
}

impl Channel {
    /// A channel, and the descriptor for the process at its other end.
    pub fn pair() -> Result<(Self, OwnedFd)> {
        let (near, far) = UnixStream::pair().map_err(broken)?;
        let channel = Self {
            socket: BufReader::new(near),
            line: Vec::new(),
        };
        Ok((channel, far.into()))
    }

    /// Sends a message, and with its first byte a descriptor for the other process to keep.
    pub fn send(&mut self, message: &impl Serialize, descriptor: Option<OwnedFd>) -> Result<()> {
        let mut line = serde_json::to_vec(message).map_err(|error| broken(error.into()))?;
        line.push(b'\n');
        let socket = self.socket.get_mut();
        let mut sent = 0;
        if let Some(descriptor) = descriptor {
            let descriptors = [descriptor.as_fd()];
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&descriptors));
            sent = sendmsg(
                &socket,
                &[IoSlice::new(&line)],
                &mut control,
                SendFlags::empty(),
            )
            .map_err(|error| broken(error.into()))?;
        }
        socket.write_all(&line[sent..]).map_err(broken)
    }

    pub fn receive<T: DeserializeOwned>(
        &mut self,
        limit: Option<Instant>,
        stop: &Stop,
    ) -> Result<Received<T>> {
        while !self.line.ends_with(b"\n") {
            if self.socket.buffer().is_empty() {
                let Some(wait) = stop.next_wait(limit)? else {
                    return Ok(Received::TimedOut);
                };
                // macOS refuses to set a timeout on a socket whose peer has closed.
                let mut polled = [PollFd::new(self.socket.get_ref(), PollFlags::IN)];
                match poll(&mut polled, Timespec::try_from(wait).ok().as_ref()) {
                    Ok(0) | Err(Errno::INTR) => continue,
                    Ok(_) => {}
                    Err(error) => return Err(broken(error.into())),
                }
            }
            // Reading on to the end of the line could block.
            let mut arrived = match self.socket.fill_buf() {
                Ok([]) => return Ok(Received::Closed),
                Ok(arrived) => arrived,
                Err(error) if error.kind() == ErrorKind::ConnectionReset => {
                    return Ok(Received::Closed);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(broken(error)),
            };
            let taken = arrived.read_until(b'\n', &mut self.line).map_err(broken)?;
            self.socket.consume(taken);
        }
        let message = serde_json::from_slice(&self.line).map_err(|error| broken(error.into()));
        self.line.clear();
        message.map(Received::Message)
    }
}

fn broken(error: io::Error) -> Error {
    Error::new(
        format!("lost contact with a test process: {error}"),
        "Run again; if it recurs, use --engine plain.",
    )
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn half_a_line_times_out_and_what_a_closed_peer_has_sent_still_arrives() {
        let (mut channel, far_end) = Channel::pair().unwrap();
        let mut peer = UnixStream::from(far_end);
        let mut receive = || {
            let limit = Instant::now() + Duration::from_millis(200);
            format!(
                "{:?}",
                channel
                    .receive::<u32>(Some(limit), &Stop::default())
                    .unwrap()
            )
        };
        peer.write_all(b"1").unwrap();
        assert_eq!(receive(), "TimedOut");
        peer.write_all(b"2\n3\n").unwrap();
        peer.shutdown(std::net::Shutdown::Both).unwrap();
        assert_eq!(
            [(); 3].map(|()| receive()),
            ["Message(12)", "Message(3)", "Closed"]
        );
        assert_eq!(channel.socket.get_ref().read_timeout().unwrap(), None);
    }
}
