//! Drains a child's output, and keeps both ends of it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub struct Stream {
    /// `None` once it has closed.
    pipe: Option<File>,
    /// Bytes to keep of the start, and again of the end.
    keep: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Stream {
    pub fn new(pipe: OwnedFd, keep: usize) -> Self {
        Self {
            pipe: Some(pipe.into()),
            keep,
            head: Vec::new(),
            tail: VecDeque::new(),
            dropped: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        self.pipe.is_some()
    }

    /// The start of the output so far; it only ever grows.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    fn read_some(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        let mut buffer = [0; 1 << 16];
        match pipe.read(&mut buffer) {
            Ok(count @ 1..) => self.store(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => self.pipe = None,
        }
    }

    fn store(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.keep - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.keep);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.dropped > 0 {
            let gap = format!("\n[{} bytes left out]\n", self.dropped);
            self.head.extend(gap.bytes());
        }
        self.head.extend(self.tail);
        self.head
    }
}

/// Reads from each stream that has something within `wait`, and says whether any had.
pub fn pump(streams: &mut [Stream], wait: Duration) -> bool {
    let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
    let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    // An interrupted poll reports nothing as ready, and the caller comes round again.
    let _ = poll(&mut polled, Timespec::try_from(wait).ok().as_ref());
    let ready: Vec<bool> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();
    let open = streams.iter_mut().filter(|stream| stream.is_open());
    for (stream, _) in open.zip(&ready).filter(|(_, ready)| **ready) {
        stream.read_some();
    }
    ready.contains(&true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_its_start_and_its_end() {
        let mut stream = Stream::new(File::open("/dev/null").unwrap().into(), 3);
        stream.store(b"abcdefg");
        stream.store(b"hij");
        assert_eq!(stream.into_bytes(), b"abc\n[4 bytes left out]\nhij");
    }
}
