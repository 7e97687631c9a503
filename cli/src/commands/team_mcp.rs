//! The tools for agents at a team server's `/mcp`, each call as the holder of its token.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::routing::any;
use spor_engine::queue::Filter;
use spor_engine::write::NewNode;
use spor_engine::{Check, Engine, Result};
use spor_mcp::Place;
use spor_projections::Graph;
use spor_projections::compile::Outlook;
use spor_projections::event::Via;
use spor_sync::server::{Caller, Hub, MCP};

use crate::context::project_token;

pub fn routes() -> Router<Arc<Hub>> {
    let answer = |caller: Caller, request: Request| {
        let caller = caller.through("mcp");
        spor_mcp::answer(
            request,
            Box::new(move || Ok(Box::new(Visit { engine: caller.engine(), caller: caller.clone() }))),
        )
    };
    Router::new().route(MCP, any(answer))
}

/// A server is in no repo, so a call has a project only if it names one.
struct Visit {
    engine: Engine,
    caller: Caller,
}

impl Place for Visit {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn project(&self, typed: &str) -> String {
        project_token(typed)
    }

    fn outlook(&self, _: &Graph<'_>, project: Option<&str>) -> Outlook {
        self.caller.hub.wiring.outlook(project.map(project_token))
    }

    fn queue_filter(&self, _: &Graph<'_>, project: Option<&str>) -> Filter {
        self.caller.queue_filter(project.map(project_token))
    }

    fn add(&self, new: &NewNode, untyped: bool) -> Result<String> {
        self.engine.write(Check::Nodes(&[]), Via::Capture, |batch| self.caller.hub.add(batch, new, untyped))
    }
}
