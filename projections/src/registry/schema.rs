//! Reading a schema node.

use std::fmt;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{EdgeType, NodeType};
use crate::node::{Header, Node};

/// `YYYY.MM.DD.N`, with N from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u32; 4]);

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let [year, month, day, micro] = text.split('.').map(|part| part.parse().ok()).collect_array()?;
        let parts = [year?, month?, day?, micro?];
        let plausible =
            parts[0] >= 1000 && (1..=12).contains(&parts[1]) && (1..=31).contains(&parts[2]) && parts[3] >= 1;
        plausible.then_some(Self(parts))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [year, month, day, micro] = self.0;
        write!(f, "{year}.{month:02}.{day:02}.{micro}")
    }
}

/// Which writes a policy gates. An empty list matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Governs {
    pub types: Vec<String>,
    pub projects: Vec<String>,
}

impl Governs {
    pub fn matches(&self, node: &Header) -> bool {
        let axis = |names: &[String], name: Option<&str>| {
            names.is_empty() || names.iter().any(|each| Some(each.as_str()) == name)
        };
        axis(&self.types, Some(node.kind())) && axis(&self.projects, node.stamp())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    Node(NodeType),
    Edge(EdgeType),
    Register { name: String, classes: Vec<String> },
    Policy(Governs),
    QueuePolicy,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    pub id: String,
    pub version: Version,
    pub definition: Definition,
    pub code: String,
}

impl Schema {
    /// Whether this is a schema node that takes effect, if it is valid.
    pub fn is_active(node: &Header) -> bool {
        node.kind() == "schema" && node.status().is_none_or(|status| status == "active")
    }

    pub fn code_of(node: &Node) -> String {
        fenced(&node.body, &["js", "javascript"]).join("\n")
    }

    /// The schema, or everything that is wrong with it.
    pub fn read(node: &Node) -> Result<Self, Vec<String>> {
        let version_text = node.text("schema_version").unwrap_or_default();
        let version = Version::parse(version_text);
        let code = Self::code_of(node);
        let payload = match fenced(&node.body, &["json"]).first() {
            Some(json) => serde_json::from_str(json).map_err(|error| format!("the payload is not JSON: {error}")),
            None => Err("no payload: the body needs a fenced json block".to_owned()),
        };
        let definition = payload.and_then(|payload: serde_json::Value| {
            check_upgrades(&payload, version)?;
            definition(node.text("kind").unwrap_or_default(), &payload, &code)
        });
        match (version, definition) {
            (Some(version), Ok(definition)) => Ok(Self { id: node.id().to_owned(), version, definition, code }),
            (version, definition) => {
                let bad_version =
                    version.is_none().then(|| format!("schema_version '{version_text}' is not YYYY.MM.DD.N"));
                Err(bad_version.into_iter().chain(definition.err()).collect())
            }
        }
    }
}

fn definition(kind: &str, payload: &serde_json::Value, code: &str) -> Result<Definition, String> {
    #[derive(Deserialize)]
    struct Class {
        id: String,
    }
    #[derive(Deserialize)]
    struct Register {
        register: String,
        classes: Vec<Class>,
    }
    #[derive(Deserialize)]
    struct Policy {
        #[serde(default)]
        governs: Governs,
    }
    let needs_export = |name: &str| {
        if exports(code, name) {
            Ok(())
        } else {
            Err(format!("a {kind} needs a fenced js block that exports `{name}`"))
        }
    };
    match kind {
        "node-schema" => match typed::<NodeType>(payload)? {
            kind if type_name(&kind.name)? == "schema" => Err("the type `schema` cannot be redefined".into()),
            kind => Ok(Definition::Node(NodeType { name: type_name(&kind.name)?, ..kind })),
        },
        "edge-schema" => match typed::<EdgeType>(payload)? {
            kind if !(0.0..=1.0).contains(&kind.weight) => Err("an edge's weight lies between 0 and 1".into()),
            kind => Ok(Definition::Edge(EdgeType { name: type_name(&kind.name)?, ..kind })),
        },
        "register" => typed(payload).map(|Register { register, classes }| Definition::Register {
            name: register,
            classes: classes.into_iter().map(|class| class.id).collect(),
        }),
        "policy" => needs_export("gate").and(typed(payload)).map(|Policy { governs }| Definition::Policy(governs)),
        "queue-policy" => needs_export("rank").map(|()| Definition::QueuePolicy),
        _ => Err(format!("kind '{kind}' is not node-schema, edge-schema, register, policy or queue-policy")),
    }
}

/// Whether the code seems to export this name. Only running it can tell for certain.
pub fn exports(code: &str, name: &str) -> bool {
    code.split("export").skip(1).any(|rest| {
        let rest = rest.trim_start();
        let list = rest.strip_prefix('{').and_then(|list| list.split('}').next());
        let mut words =
            list.unwrap_or(rest).split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        if list.is_some() { words.contains(name) } else { words.nth(1) == Some(name) }
    })
}

/// A type's name is written bare in headers and ids.
fn type_name(name: &str) -> Result<String, String> {
    let name = name.trim().to_lowercase();
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_word { Ok(name) } else { Err("a type's name is one word of letters, digits and dashes".into()) }
}

fn check_upgrades(payload: &serde_json::Value, version: Option<Version>) -> Result<(), String> {
    #[derive(Deserialize)]
    struct Upgrade {
        from: String,
        to: String,
    }
    let Some(upgrades) = payload.get("upgrades") else { return Ok(()) };
    let mut reached = None;
    for Upgrade { from, to } in typed::<Vec<Upgrade>>(upgrades)? {
        let (start, end) = (Version::parse(&from), Version::parse(&to));
        if start.is_none() || start >= end || start < reached {
            return Err(format!("the upgrade from '{from}' to '{to}' does not go forward in order"));
        }
        reached = end;
    }
    if reached.is_some() && reached != version {
        Err("the upgrades do not end at schema_version".into())
    } else {
        Ok(())
    }
}

fn typed<T: DeserializeOwned>(payload: &serde_json::Value) -> Result<T, String> {
    T::deserialize(payload).map_err(|error| format!("in the payload: {error}"))
}

/// The contents of each fenced block in one of these languages.
pub fn fenced(body: &str, languages: &[&str]) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut lines = body.lines();
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let block = lines.by_ref().take_while(|line| !line.starts_with("```")).join("\n");
            if languages.iter().any(|wanted| wanted.eq_ignore_ascii_case(language.trim())) {
                blocks.push(block);
            }
        }
    }
    blocks
}
