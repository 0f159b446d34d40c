//! A command whose background processes live on after it, until they are let go.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use super::{Channel, Launch, Process, Received, Stop};
use crate::model::Result;

/// The shell stays, so that its process group's id cannot pass to a stranger.
const HOLDER: &str = r#"/bin/sh -c "$1" </dev/null >"$2" 2>&1; echo $? >&0; read -r _"#;

pub struct Service {
    _process: Process,
    _channel: Channel,
}

impl Service {
    /// Waits for the command itself. The inner error is what a command that failed has printed.
    pub fn start(
        command: &str,
        prepare: impl FnOnce(Launch) -> Launch,
        log: &Path,
        stop: &Stop,
    ) -> Result<std::result::Result<Self, String>> {
        let words: [&OsStr; 3] = ["sh".as_ref(), command.as_ref(), log.as_ref()];
        let (process, mut channel) = prepare(Launch::shell(HOLDER).args(words)).connect()?;
        Ok(match channel.receive(None, stop)? {
            Received::Message(0) => Ok(Self {
                _process: process,
                _channel: channel,
            }),
            _ => Err(String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned()),
        })
    }
}
