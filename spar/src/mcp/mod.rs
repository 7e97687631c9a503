//! `spar mcp`: the loop as tools, for clients with no hooks and for agents whose shell is in a sandbox.
//! A server is offered calls and intercepts none, so it cannot be the gate.

mod tools;

use std::io;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, InitializeResult,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::task::random_id;
use crate::{Machine, Result, text};

const INSTRUCTIONS: &str = "spar keeps the user learning while you write code. Before a change that is not trivial, call \
    suggest_level, ask the user its three questions, and record their own words with predict. Afterwards call done, and \
    log_gap for each thing that they had wrong. Once a session, call next_due and ask about that gap at a pause.";

struct Server {
    machine: Machine,
    /// For calls that name no session of the gate's.
    own_session: String,
}

pub fn serve(machine: &Machine) -> Result<()> {
    let server = Server { machine: machine.clone(), own_session: random_id("mcp") };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let failure = match runtime.block_on(server.serve(rmcp::transport::stdio())) {
        Ok(running) => runtime.block_on(running.waiting()).err().map(io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => None,
        Err(error) => Some(io::Error::other(error)),
    };
    // Dropping it would wait for a read of standard input that may never end.
    runtime.shutdown_background();
    failure.map_or(Ok(()), |error| Err(error.into()))
}

impl ServerHandler for Server {
    fn get_info(&self) -> InitializeResult {
        let about = Implementation::new("spar", env!("CARGO_PKG_VERSION"));
        let offers = ServerCapabilities::builder().enable_tools().build();
        InitializeResult::new(offers).with_server_info(about).with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all().into_iter().map(|(tool, _)| tool).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some((_, run)) = tools::all().into_iter().find(|(tool, _)| tool.name == call.name) else {
            return Err(ErrorData::invalid_params(format!("spar has no tool {}", text::quoted(&call.name)), None));
        };
        // The server outlives many days, so the clock is read for each call.
        let answer = Machine::from_process("mcp", self.machine.shared).and_then(|fresh| {
            let machine = Machine { cwd: self.machine.cwd.clone(), ..fresh };
            run(call.arguments.unwrap_or_default(), &machine, &self.own_session)
        });
        Ok(match answer {
            Ok(reply) => CallToolResult::success(vec![ContentBlock::text(text::printable(&reply.text))]).into(),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(self.machine.shared.complaint(&error))]).into(),
        })
    }
}
