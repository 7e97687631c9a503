//! The queue as one caller sees it: ranked work, with this machine's claims and dispatched agents.

use serde_json::{Value, json};
use spor_projections::Graph;
use spor_projections::graph::{Facet, Head};
use spor_projections::queue::{self, Item, Queue, Readiness, Request, Viewer};

use crate::dispatch::Run;
use crate::leases::{Action, Holder, Outcome};
use crate::team::Team;
use crate::{Check, Denial, Engine, Result, lookup, refuse};

const QUESTIONS_LISTED: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// `None` is every project.
    pub project: Option<String>,
    /// A person's id, or `me`.
    pub assignee: Option<String>,
    pub types: Vec<String>,
    pub exclude_types: Vec<String>,
    pub readiness: Vec<Readiness>,
    pub front_days: u32,
    /// Work that another session has claimed is left out.
    pub holder: Holder,
    pub hide_dispatched: bool,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub queue: Queue,
    pub hidden_dispatched: usize,
    in_flight: Vec<Run>,
}

impl Listing {
    /// The agents that are at work on an item.
    pub fn runs_on<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Run> {
        self.in_flight.iter().filter(|run| run.is_on(&item.id))
    }

    /// The best item that an agent could start on now.
    pub fn first_free(&self) -> Result<&Item> {
        let is_free = |item: &&Item| {
            item.kind != "question"
                && item.readiness != Some(Readiness::Human)
                && matches!(item.suggest, "do" | "dispatch" | "close")
                && item.lease.as_ref().is_none_or(|lease| lease.lease_state == "reserved")
                && self.runs_on(item).next().is_none()
        };
        match self.queue.items.iter().find(is_free) {
            Some(item) => Ok(item),
            None => {
                refuse!("the queue has no free work that an agent can start on; `spor next --all` shows what is there")
            }
        }
    }

    pub fn to_json(&self) -> Value {
        let mut json = json!(self.queue);
        for (row, item) in json["items"].as_array_mut().into_iter().flatten().zip(&self.queue.items) {
            let runs: Vec<Value> = self.runs_on(item).map(Run::to_json).collect();
            row["in_flight"] = (!runs.is_empty()).into();
            if !runs.is_empty() {
                row["dispatched"] = runs.into();
            }
        }
        if self.hidden_dispatched > 0 {
            json["hidden_dispatched"] = self.hidden_dispatched.into();
        }
        json
    }
}

impl Engine {
    /// Whoever this engine acts for, as a reader of the queue.
    pub fn viewer(&self, graph: &Graph<'_>, front_days: u32) -> Result<Viewer> {
        Ok(Viewer { in_team: !matches!(self.team, Team::Alone), ..Viewer::acting_as(graph, self.actor(), front_days)? })
    }

    /// One page of the queue. In a team it also lists the open questions for the viewer, and those that they asked.
    pub fn queue_page(&self, graph: &Graph<'_>, filter: &Filter, offset: usize, limit: usize) -> Result<Value> {
        let end = offset.saturating_add(limit);
        let mut listing = self.queue(graph, &Filter { limit: Some(end), ..filter.clone() })?;
        let items = &mut listing.queue.items;
        items.drain(..offset.min(items.len()));
        let (mut json, more) = (listing.to_json(), listing.queue.count > end);
        json["offset"] = offset.into();
        json["truncated"] = more.into();
        json["next_offset"] = more.then_some(end).into();
        let Some(member) = self.member() else { return Ok(json) };
        let (viewer, scope) =
            (self.viewer(graph, 0)?, filter.project.as_deref().map(|it| graph.scope(it)).transpose()?);
        let mut open = graph.heads_listed(Facet::Kind, "question")?;
        open.retain(|question| {
            question.standing.is_open() && scope.as_ref().is_none_or(|scope| scope.contains(question))
        });
        let list = |wanted: &dyn Fn(&Head) -> bool| -> Value {
            let row = |it: &Head| json!({"id": it.id(), "title": it.title(), "asker": it.text("asker"), "routed_to": it.routed_to().next()});
            open.iter()
                .filter(|question| wanted(question))
                .take(QUESTIONS_LISTED)
                .map(|question| row(question))
                .collect()
        };
        json["questions"] = list(&|question| !viewer.is_passed_over_by(question));
        json["asked"] = list(&|question| question.text("asker") == Some(&member.person));
        Ok(json)
    }

    pub fn queue(&self, graph: &Graph<'_>, filter: &Filter) -> Result<Listing> {
        let types =
            |typed: &[String]| typed.iter().map(|kind| lookup::known_type(graph, kind)).collect::<Result<Vec<_>>>();
        let viewer = self.viewer(graph, filter.front_days)?;
        let assignee = match (filter.assignee.as_deref(), &viewer.person) {
            (None, _) => None,
            (Some("me"), Some(person)) => Some(person.id().to_owned()),
            (Some("me"), None) => {
                refuse!("no person node has your e-mail address, {}; name a person's id", viewer.email)
            }
            (Some(id), _) => Some(lookup::require(graph, id)?.id().to_owned()),
        };
        // Claims and running agents are not in the journal, and those of today say nothing of the past.
        let (in_flight, leases) =
            if graph.as_of()?.is_some() { Default::default() } else { (self.runs_in_flight(), self.leases()) };
        let is_dispatched = |id: &str| in_flight.iter().any(|run| run.is_on(id));
        let mut request = Request {
            now: self.time_of(graph)?,
            project: filter.project.clone(),
            viewer,
            assignee,
            include_types: types(&filter.types)?,
            exclude_types: types(&filter.exclude_types)?,
            readiness: filter.readiness.clone(),
            ..Request::default()
        };
        for lease in leases {
            let is_this_sessions = filter.holder.any_session || lease.is_held_by(&filter.holder);
            if self.owns(&lease) && (lease.reserved || is_this_sessions || is_dispatched(&lease.node_id)) {
                request.own_leases.insert(lease.node_id.clone());
            }
            let held = queue::Lease { by: lease.name().to_owned(), expires: lease.expires, reserved: lease.reserved };
            request.leases.insert(lease.node_id, held);
        }
        // Explaining an item costs far more than ranking it.
        let hides_some = filter.hide_dispatched && !in_flight.is_empty();
        request.limit = filter.limit.filter(|_| !hides_some);
        let mut queue = queue::rank(graph, &request, self.scripts.as_ref())?;
        let hidden_dispatched = queue.items.extract_if(.., |item| hides_some && is_dispatched(&item.id)).count();
        queue.count -= hidden_dispatched;
        queue.items.truncate(filter.limit.unwrap_or(usize::MAX));
        Ok(Listing { queue, hidden_dispatched, in_flight })
    }

    /// Chooses the best free item and claims it, in one step.
    pub fn claim_next(&self, check: Check<'_>, filter: &Filter) -> Result<Outcome> {
        let choose = || self.read(check, |graph| Ok(self.queue(graph, filter)?.first_free()?.id.clone()));
        // A refusal must not leave a new, empty home behind.
        if !self.home.exists() {
            choose()?;
        }
        let mut claims = self.claims()?;
        let mut lost = std::collections::HashSet::new();
        loop {
            let id = choose()?;
            match claims.apply(&id, &filter.holder, Action::Claim { force: false }) {
                // A teammate was quicker, and the queue knows that now.
                Err(error) if error.denial() == Some(Denial::AlreadyClaimed) && lost.insert(id) => {}
                outcome => return outcome,
            }
        }
    }
}
