//! What nodes mean to each other: standing, scope, corrections, the queue, stored briefings and schemas.

mod corrections;
mod people_and_repos;
mod queue;
mod reports;
mod resolution;
mod schemas;
mod scope;
mod stored_briefings;

use serde_json::Value;

use crate::harness::{World, column};

/// The header lines for edges written as `type target`.
fn edges(edges: &[&str]) -> String {
    let line =
        |edge: &&str| edge.split_once(' ').map(|(kind, to)| format!("\n  - {{type: {kind}, to: {to}}}")).unwrap();
    format!("edges:{}", edges.iter().map(line).collect::<String>())
}

impl World {
    fn write_task(&self, id: &str, more: &str) {
        self.write_node(id, "task", id, more);
    }

    fn queued(&self, flags: &str) -> Vec<String> {
        column(&self.json(&format!("next {flags}"))["items"], "id").into_iter().map(str::to_owned).collect()
    }

    #[track_caller]
    fn queue_item(&self, id: &str, flags: &str) -> Value {
        let queue = self.json(&format!("next {flags}"));
        let item = queue["items"].as_array().unwrap().iter().find(|item| item["id"] == id);
        item.unwrap_or_else(|| panic!("{id} is not in {queue:#}")).clone()
    }
}
