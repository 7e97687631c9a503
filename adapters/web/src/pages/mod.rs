//! The pages, by their paths.

mod browse;
mod charts;
mod cost;
mod event;
mod node;
mod project;
mod prompt;
mod queue;
mod review;
mod timeline;

use std::cmp::Reverse;

use axum::http::StatusCode;
use itertools::Itertools;
use maud::html;
use spor_engine::Result;
use spor_projections::graph::Group;

use crate::page::{Page, View};

/// More would make a menu that nobody can read. Any project can still be named in the address.
const PROJECTS_OFFERED: usize = 100;

pub fn show(page: &Page<'_>, path: &[&str]) -> Result<View> {
    match path {
        [] => project::show(page),
        ["nodes"] => browse::show(page),
        ["nodes", id] => node::show(page, id),
        ["nodes", id, "links"] => node::links(page, id),
        ["queue"] => queue::show(page),
        ["review"] => review::show(page),
        ["timeline"] => timeline::show(page),
        ["events", digits] => event::show(page, digits),
        ["cost"] => cost::show(page),
        _ => Ok(View::problem(StatusCode::NOT_FOUND, "No such page", "there is nothing at this address", html! {})),
    }
}

/// How many nodes have each value, the commonest first. Nodes that have none are left out.
fn tally<'g>(
    groups: impl IntoIterator<Item = &'g (Group, u64)>,
    value: impl Fn(&'g Group) -> &'g str,
) -> Vec<(&'g str, u64)> {
    let sums = groups.into_iter().map(|(group, size)| (value(group), *size)).into_grouping_map().sum();
    sums.into_iter()
        .filter(|(name, _)| !name.is_empty())
        .sorted_by_key(|(name, size)| (Reverse(*size), *name))
        .collect()
}

/// The largest first.
fn projects(groups: &[(Group, u64)]) -> impl Iterator<Item = &str> {
    tally(groups, |group| &group.project).into_iter().map(|(name, _)| name).take(PROJECTS_OFFERED)
}
