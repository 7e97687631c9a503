//! One request for a page: its parameters, its moment, and the graph of that moment.

use std::cell::Cell;

use axum::http::StatusCode;
use maud::{Markup, html};
use spor_engine::{Check, Engine, Error, Result, moment};
use spor_journal::Snapshot;
use spor_projections::Graph;
use spor_projections::compile::Outlook;
use spor_projections::event::{GRAPH, LEDGER};
use spor_projections::graph::{Cut, Portion};

use crate::address::{Address, Fields, node_path};
use crate::{Visit, parts};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Project,
    Browse,
    Queue,
    Review,
    Timeline,
    Cost,
}

/// What goes inside the layout.
pub struct View {
    pub status: StatusCode,
    pub section: Option<Section>,
    pub title: String,
    pub body: Markup,
}

impl View {
    pub fn new(section: Section, title: impl Into<String>, body: Markup) -> Self {
        Self { status: StatusCode::OK, section: Some(section), title: title.into(), body }
    }

    pub fn problem(status: StatusCode, title: &str, message: &str, more: Markup) -> Self {
        let body = html! { div.problem { h1 { (title) } p { (parts::sentence(message)) } (more) } };
        Self { status, section: None, title: title.to_owned(), body }
    }

    pub fn of_error(engine: &Engine, error: &Error, more: Markup) -> Self {
        let (status, title) = match error {
            Error::Denied(spor_engine::Denial::Forbidden, _) => (StatusCode::FORBIDDEN, "That is not yours to do"),
            _ if error.is_refusal() => (StatusCode::BAD_REQUEST, "That did not work"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "The memory is out of reach"),
        };
        // The cause may name the server's files.
        if matches!(error, Error::Storage(_)) && engine.hosting().is_some() {
            engine.reporter.warn(&format!("a page failed: {error}"));
            return Self::problem(status, title, "the server failed; its log has the cause", more);
        }
        Self::problem(status, title, &error.to_string(), more)
    }
}

pub struct Page<'a> {
    pub visit: &'a Visit<'a>,
    pub engine: &'a Engine,
    address: Address,
    /// What `at` stands for, once it has been read.
    cut: Cell<Option<Cut>>,
}

impl<'a> Page<'a> {
    pub fn new(visit: &'a Visit<'a>, address: Address) -> Self {
        Self { visit, engine: visit.engine, address, cut: Cell::new(None) }
    }

    pub fn query(&self) -> &Fields {
        &self.address.query
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.query().get(name)
    }

    /// How many items of a list come before this page of it.
    pub fn offset(&self) -> Result<usize> {
        Ok(self.query().number::<u32>("from")?.unwrap_or(0) as usize)
    }

    pub fn here(&self) -> Address {
        self.address.clone()
    }

    /// Another page, as of the same moment.
    pub fn link(&self, path: impl Into<String>) -> Address {
        Address::of(path).with_any("at", self.get("at").filter(|_| self.moment().is_some()))
    }

    pub fn node_link(&self, id: &str) -> Address {
        self.link(node_path(id))
    }

    /// The time shown, unless it is the present.
    pub fn moment(&self) -> Option<i64> {
        self.cut.get().map(|cut| cut.time)
    }

    pub fn last_position(&self) -> u64 {
        self.cut.get().map_or(u64::MAX, |cut| cut.position)
    }

    pub fn now(&self) -> i64 {
        self.moment().unwrap_or_else(|| self.engine.clock.now())
    }

    pub fn may_write(&self) -> bool {
        self.moment().is_none()
    }

    /// A server's own activity, such as what it refused to whom, is not for its members.
    pub fn shows_stream(&self, stream: &str) -> bool {
        [GRAPH, LEDGER].contains(&stream) || self.engine.hosting().is_none()
    }

    pub fn outlook(&self, project: Option<&str>) -> Outlook {
        Outlook { slug: project.map(str::to_owned), ..self.visit.settings.outlook.clone() }
    }

    /// Runs `query` on the graph of the page's moment. There is no journal until something is written.
    pub fn read<T>(
        &self,
        portion: Portion<'_>,
        query: impl Fn(&Graph<'_>, Option<&Snapshot>) -> Result<T>,
    ) -> Result<T> {
        self.read_present(|present, log| match log.zip(self.cut.get()) {
            Some((log, cut)) => {
                self.visit.kept.past.read(self.engine, (present, log), (cut, portion), |past| query(past, Some(log)))
            }
            None => query(present, log),
        })
    }

    /// For a page that needs only to know its moment, and no graph of that time.
    pub fn read_present<T>(&self, query: impl Fn(&Graph<'_>, Option<&Snapshot>) -> Result<T>) -> Result<T> {
        let (engine, at) = (self.engine, self.get("at"));
        self.visit.kept.folder.take_in_edits(engine)?;
        let answer = engine.read_log(Check::Nodes(&[]), |graph, log| {
            self.cut.set(at.map(|at| engine.cut(graph, log, at, Portion::Nodes)).transpose()?);
            query(graph, Some(log))
        })?;
        if let Some(answer) = answer {
            return Ok(answer);
        }
        let time = at.map(|at| moment::end_of(at, engine.clock.now())).transpose()?;
        self.cut.set(time.map(|time| Cut { position: 0, time }));
        engine.read(Check::Nodes(&[]), |graph| query(graph, None))
    }
}
