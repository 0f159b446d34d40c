//! Runs each call off the protocol's thread, and ends it when the client cancels.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};

use super::call::{Call, Project};
use super::progress;
use super::tools::{self, Effect, Tool};
use crate::model::{Error, Result};
use crate::report::terminal::{self, Theme};
use crate::sandbox::StopGuard;

const INSTRUCTIONS: &str = "\
fang finds the edits to this project's code that its tests would not notice. After changing code, \
call fang_check_diff. For each survivor that matters, write the test that its hint describes. Then \
call fang_retest, and repeat until its advice is to stop. Never change working code, or assert a \
wrong value, just to kill a mutant. If no input could tell a survivor from the original, say why \
to fang_accept_mutant.";
const LONGEST_ERROR: usize = 8000;

pub struct Server {
    project: Arc<Project>,
    tools: Vec<Arc<Tool>>,
    /// Runs take turns: each uses every core, updates the last run and sweeps stray processes.
    pub turn: Arc<Mutex<()>>,
}

impl Server {
    pub fn new(project: Project) -> Self {
        Self {
            project: Arc::new(project),
            tools: tools::all().into_iter().map(Arc::new).collect(),
            turn: Arc::default(),
        }
    }

    /// Dropping the future stops the work, which keeps its turn until it has cleaned up.
    async fn perform(
        &self,
        tool: Arc<Tool>,
        arguments: Value,
        context: &RequestContext<RoleServer>,
    ) -> Result<Value> {
        let turn = match tool.effect {
            Effect::Reads => None,
            Effect::Writes | Effect::RunsTests | Effect::RunsCallersCode => {
                Some(Arc::clone(&self.turn).lock_owned().await)
            }
        };
        let guard = StopGuard::default();
        let (project, stop) = (Arc::clone(&self.project), guard.stop());
        let (sender, events) = mpsc::unbounded_channel();
        let work = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let call = Call {
                project: &project,
                stop,
                emit: &|event| drop(sender.send(event)),
            };
            (tool.run)(&call, arguments)
        });
        progress::relay(events, &context.peer, context.meta.get_progress_token()).await;
        work.await.map_err(|panic| {
            Error::new(
                panic.to_string(),
                "This is a bug in fang; please report it.",
            )
        })?
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("fang", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        let definitions = self.tools.iter().map(|tool| tool.definition.clone());
        Ok(ListToolsResult::with_all_items(definitions.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let name = &request.name;
        let tool = self.tools.iter().find(|tool| tool.definition.name == *name);
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{name}`"), None);
        let tool = Arc::clone(tool.ok_or_else(unknown)?);
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let result = tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(Error::new("the call was cancelled", "Call again.")),
            result = self.perform(tool, arguments, &context) => result,
        };
        Ok(result
            .map_or_else(failure, CallToolResult::structured)
            .into())
    }
}

fn failure(error: Error) -> CallToolResult {
    let mut text = match error {
        Error::Problem(problem) => terminal::problem(&problem, Theme::default()),
        Error::Stopped => "error: the budget ran out\n next: Raise `budget`.".to_owned(),
    };
    // The cause stands first and the next step last, with a test run's output between.
    if text.len() > LONGEST_ERROR {
        let from = text.floor_char_boundary(LONGEST_ERROR / 4);
        let to = text.ceil_char_boundary(text.len() - LONGEST_ERROR * 3 / 4);
        text.replace_range(from..to, "\n…\n");
    }
    CallToolResult::error(vec![ContentBlock::text(text)])
}
