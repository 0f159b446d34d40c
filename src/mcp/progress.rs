//! Turns the engine's events into progress notifications.

use std::time::{Duration, Instant};

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::model::Event;
use crate::report::progress::Tally;

/// Between two notifications within a phase.
const SHORTEST_GAP: Duration = Duration::from_millis(250);
/// A long build has no events, and clients give up on a call that stays silent.
const LONGEST_GAP: Duration = Duration::from_secs(5);

/// Returns when the events end. `progress` only counts the notifications, because it must rise
/// through phases whose lengths are not known in advance; the message has the position.
pub async fn relay(
    mut events: UnboundedReceiver<Event>,
    peer: &Peer<RoleServer>,
    token: Option<ProgressToken>,
) {
    let Some(token) = token else {
        while events.recv().await.is_some() {}
        return;
    };
    let started = Instant::now();
    let (mut tally, mut sent, mut last_sent) = (Tally::default(), 0.0, started);
    loop {
        let event = match tokio::time::timeout(LONGEST_GAP, events.recv()).await {
            Ok(None) => return,
            event => event.ok().flatten(),
        };
        let is_due =
            matches!(event, Some(Event::Phase { .. })) || last_sent.elapsed() >= SHORTEST_GAP;
        if let Some(event) = event {
            tally.take(event, started.elapsed());
        }
        if is_due {
            (sent, last_sent) = (sent + 1.0, Instant::now());
            let progress = ProgressNotificationParam::new(token.clone(), sent);
            // A client that has gone cancels the call by other means.
            let _ =
                (peer.notify_progress(progress.with_message(tally.line(started.elapsed())))).await;
        }
    }
}
