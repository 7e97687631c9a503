//! The rules that a graph adds for itself, as JavaScript on its schema nodes.

use serde_json::{Map, Value, json};
use spor_projections::Graph;
use spor_projections::event::Via;
use spor_projections::git::name_and_email;
use spor_projections::node::Node;
use spor_projections::registry::{Attached, Registry, Schema};

use crate::text::one_line;
use crate::{Engine, Result, deny, refuse};

const REASON_CHARS: usize = 300;

pub(super) struct Gates<'a> {
    pub engine: &'a Engine,
    pub registry: &'a Registry,
    /// The graph as it would be.
    pub graph: &'a Graph<'a>,
    pub via: Via,
}

impl Gates<'_> {
    pub fn check(&self, old: Option<&Node>, new: &Node) -> Result<()> {
        self.check_code(old, new)?;
        let of_type = self.registry.node_type(new.kind()).and_then(|kind| kind.attached.as_ref());
        let of_type = of_type.filter(|attached| !attached.code.is_empty());
        // No policy governs schema nodes, or a broken one could never be retired.
        let governs_it = |governs: &spor_projections::registry::Governs| {
            old.is_some_and(|old| new.kind() != "schema" && (governs.matches(old) || governs.matches(new)))
        };
        let policies: Vec<&Attached> = self
            .registry
            .policies
            .iter()
            .filter(|(governs, _)| governs_it(governs))
            .map(|(_, policy)| policy)
            .collect();
        if of_type.is_none() && policies.is_empty() {
            return Ok(());
        }
        let arguments = [old.unwrap_or(new).to_script_argument(), new.to_script_argument(), self.view(new)?];
        if let Some(schema) = of_type {
            let faults = match self.call(schema, "validate", &arguments[1..2])? {
                None | Some(Value::Null) => Vec::new(),
                Some(Value::Array(faults)) => faults,
                Some(other) => vec![other],
            };
            if !faults.is_empty() {
                let faults: Vec<String> = faults
                    .iter()
                    .map(|fault| fault.as_str().map_or_else(|| fault.to_string(), str::to_owned))
                    .collect();
                refuse!("{} refuses {}: {}", schema.schema, new.id(), one_line(&faults.join("; "), REASON_CHARS));
            }
            self.ask(schema, "transitions", &arguments, new.id())?;
        }
        policies.into_iter().try_for_each(|policy| self.ask(policy, "gate", &arguments, new.id()))
    }

    /// Code is loaded when it changes or takes effect, and not otherwise, so that a broken schema can be retired.
    fn check_code(&self, old: Option<&Node>, new: &Node) -> Result<()> {
        if new.kind() != "schema" {
            return Ok(());
        }
        let code = Schema::code_of(new);
        let is_news = |old: &Node| Schema::code_of(old) != code || (Schema::is_active(new) && !Schema::is_active(old));
        if old.is_none_or(is_news)
            && let Some(error) = self.engine.scripts.load_error(&code)
        {
            refuse!("the code in {} does not load: {}; mend its js block", new.id(), one_line(&error, REASON_CHARS));
        }
        Ok(())
    }

    fn ask(&self, schema: &Attached, export: &str, arguments: &[Value], id: &str) -> Result<()> {
        match self.call(schema, export, arguments)? {
            None if export == "gate" => {
                refuse!("the policy {} exports no `gate`, so the write is refused; mend or retire it", schema.schema)
            }
            Some(verdict) if verdict["allow"] != true => {
                let reason = verdict["reason"].as_str().unwrap_or("it gave no reason");
                deny!(TransitionDenied, "{} refuses {id}: {}", schema.schema, one_line(reason, REASON_CHARS))
            }
            _ => Ok(()),
        }
    }

    fn call(&self, Attached { schema, code }: &Attached, export: &str, arguments: &[Value]) -> Result<Option<Value>> {
        match self.engine.scripts.call(code, export, arguments) {
            Ok(result) => Ok(result),
            Err(error) => {
                refuse!("`{export}` in {schema} failed, so the write is refused: {}", one_line(&error, REASON_CHARS))
            }
        }
    }

    /// What a gate may know of the rest of the graph.
    fn view(&self, node: &Node) -> Result<Value> {
        let graph = self.graph;
        let mut targets = Map::new();
        for edge in &node.edges {
            let target = graph.head(&edge.to)?.map_or(json!({"exists": false}), |head| {
                json!({"exists": true, "type": head.kind(), "status": head.status(), "superseded": head.standing.superseded_by.is_some()})
            });
            targets.insert(edge.to.clone(), target);
        }
        let resolvers = graph.resolvers(node)?;
        let (name, email) = name_and_email(self.engine.actor());
        let author = node.text("author").map_or(email, |author| name_and_email(author).1);
        let reviewers = |edge: &str| {
            let people = graph.linked(node.id(), |link| link.is_to(edge))?.into_iter().map(|(_, person)| person);
            let others =
                people.filter(|person| person.text("email").is_none_or(|theirs| !theirs.eq_ignore_ascii_case(author)));
            Ok::<Value, crate::Error>(others.map(|person| json!({"id": person.id(), "email": person.text("email"), "roles": person.list("roles")})).collect())
        };
        Ok(json!({
            "targets": targets,
            "resolvers": resolvers.iter().map(|by| json!({"id": by.id(), "type": by.kind(), "status": by.status()})).collect::<Value>(),
            "non_resolving_statuses": self.registry.non_resolving_statuses().collect::<Vec<_>>(),
            "actor": {"name": name, "email": email, "via": self.via.name()},
            "approvals": reviewers("reviewed-by")?,
            "changes_requested": reviewers("changes-requested-by")?,
        }))
    }
}
