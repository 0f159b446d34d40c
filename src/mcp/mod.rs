//! The MCP server, on standard input and output.

mod call;
mod progress;
mod server;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::model::{Error, Result};
use crate::sandbox::Stop;
pub use call::Project;
use server::Server;

const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// Returns when the input closes or `signals` goes off, once no test is running any more.
pub fn serve(project: Project, signals: &Stop) -> Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().build().map_err(broken)?;
    let server = Server::new(project);
    let turn = Arc::clone(&server.turn);
    let served = runtime.block_on(async {
        let served = tokio::select! {
            served = converse(server) => served,
            () = until(signals) => Ok(()),
        };
        // Every call is cancelled by now; its turn ends when its copies are removed.
        drop(turn.lock().await);
        served
    });
    // A read of standard input cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    served
}

async fn converse(server: Server) -> Result<()> {
    match server.serve(rmcp::transport::stdio()).await {
        Ok(running) => running.waiting().await.map(drop).map_err(broken),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(broken(error)),
    }
}

async fn until(signals: &Stop) {
    while signals.signal().is_none() {
        tokio::time::sleep(SIGNAL_POLL).await;
    }
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::new(
        format!("the MCP connection failed: {error}"),
        "Let an MCP client start `fang mcp`, over standard input and output.",
    )
}
