//! The JSON routes.

mod capture;
mod reads;
mod work;
mod writes;

use super::Server;
use super::api::{Api, node};
use crate::harness::World;

/// A server with a decision and two tasks, and its admin's way in.
fn shop(world: &World) -> (Server, Api) {
    let server = Server::start(world);
    let api = server.api(&server.admin_token);
    api.put(&[
        node("dec-retries", "decision", "Declined cards are retried weekly", ""),
        node("task-plans", "task", "Launch annual plans", "status: open\npriority: p1"),
        node("task-tax", "task", "Collect sales tax", "status: open"),
    ]);
    (server, api)
}
