//! Spor's tools for agents, over the Model Context Protocol.
//!
//! [`serve`] answers on standard input and output until the host hangs up, and [`answer`] takes one request over
//! HTTP. Each tool is a thin door onto the engine calls that the command line makes.
//! The server holds no store open between calls: it asks for a fresh [`Place`]
//! each time, so it sees other processes' writes and changed settings at once.

mod as_data;
mod http;
mod server;
mod session;
mod tools;

use spor_engine::queue::Filter;
use spor_engine::write::NewNode;
use spor_engine::{Engine, Result};
use spor_projections::Graph;
use spor_projections::compile::Outlook;

pub use http::answer;
pub use server::serve;

/// The repo that the server was started in, as it is at the time of one call.
pub trait Place {
    fn engine(&self) -> &Engine;
    /// The slug that a project's name, as someone typed it, stands for.
    fn project(&self, typed: &str) -> String;
    /// How to search from here, or from the named project.
    fn outlook(&self, graph: &Graph<'_>, project: Option<&str>) -> Outlook;
    /// The whole queue of this repo, or of the named project.
    fn queue_filter(&self, graph: &Graph<'_>, project: Option<&str>) -> Filter;
    /// Records a node in this repo's project, and gives its id. If `untyped`, a configured model may choose its type.
    fn add(&self, new: &NewNode, untyped: bool) -> Result<String>;
    /// Hands what the call left undone to a drain, unless one is always running.
    fn finish(&self) {}
}

/// Gives the [`Place`] for a call, or refuses it: the repo may not have opted in.
pub type Enter = Box<dyn Fn() -> Result<Box<dyn Place>> + Send>;
