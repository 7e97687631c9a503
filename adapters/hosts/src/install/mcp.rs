//! Our entry among a host's MCP servers.
//!
//! Only its command is ours: what the user has added to it stays. So does another server of the same name.

use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::Product;
use super::command::{Programs, is_our_server};
use super::json_file::{self, input, object_at, remove_if_empty, value_at};
use super::layout::{Layout, McpStyle};
use super::plan::{Edited, with_line_endings_of};

const TOML_SERVERS: &str = "mcp_servers";

pub(super) fn add(text: Option<&str>, layout: &Layout, programs: &Programs) -> Edited {
    let (product, argv) = (programs.product, &programs.mcp_argv());
    let (command, args) = (&argv[0], &argv[1..]);
    let entry = match layout.mcp {
        McpStyle::Toml => return edit_toml(text, |document| add_to_toml(product, document, argv)),
        McpStyle::CommandAndArgs => json!({"command": command, "args": args}),
        McpStyle::Copilot => json!({"type": "local", "command": command, "args": args, "tools": ["*"]}),
        McpStyle::OpenCode => json!({"type": "local", "command": argv}),
    };
    json_file::edit(text, layout.allows_comments, |root| {
        let servers = object_at(root, json_key(layout))?;
        if servers.get(product.name()).is_none() {
            servers.append(product.name(), input(&entry));
        } else if let Some(ours) = our_json_entry(product, &servers) {
            for key in ["command", "args"].into_iter().filter(|key| !entry[key].is_null()) {
                json_file::set(&ours, key, &entry[key]);
            }
        }
        Ok(())
    })
}

pub(super) fn remove(product: Product, text: Option<&str>, layout: &Layout) -> Edited {
    if layout.mcp == McpStyle::Toml {
        return edit_toml(text, |document| {
            if let Some(servers) = document.get_mut(TOML_SERVERS).and_then(Item::as_table_like_mut)
                && servers.get(product.name()).is_some_and(|entry| is_our_server(product, &toml_argv(entry)))
            {
                servers.remove(product.name());
            }
            Ok(())
        });
    }
    json_file::edit(text, layout.allows_comments, |root| {
        if let Some(property) = root.get(json_key(layout))
            && let Some(servers) = property.object_value()
            && let Some(entry) = our_json_entry(product, &servers).and(servers.get(product.name()))
        {
            entry.remove();
            remove_if_empty(property);
        }
        Ok(())
    })
}

fn json_key(layout: &Layout) -> &'static str {
    if layout.mcp == McpStyle::OpenCode { "mcp" } else { "mcpServers" }
}

fn our_json_entry(product: Product, servers: &CstObject) -> Option<CstObject> {
    let entry = servers.object_value(product.name())?;
    let words = ["command", "args"].iter().filter_map(|key| value_at(&entry, key)).flat_map(|found| match found {
        Value::Array(words) => words,
        word => vec![word],
    });
    is_our_server(product, &serde_json::from_value::<Vec<String>>(words.collect()).ok()?).then_some(entry)
}

fn edit_toml(text: Option<&str>, change: impl FnOnce(&mut DocumentMut) -> Result<(), String>) -> Edited {
    let source = text.unwrap_or_default();
    let mut document: DocumentMut = source.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().and_then(|span| source.get(..span.start)).map_or(0, |read| read.matches('\n').count());
        format!("not valid TOML ({} on line {}); mend it and try again", error.message(), line + 1)
    })?;
    let unchanged = document.to_string();
    change(&mut document)?;
    let edited = document.to_string();
    if edited == unchanged {
        return Ok(text.map(str::to_owned));
    }
    Ok(Some(with_line_endings_of(source, edited)).filter(|edited| !edited.trim().is_empty()))
}

fn add_to_toml(product: Product, document: &mut DocumentMut, argv: &[String]) -> Result<(), String> {
    let mut without_header = Table::new();
    without_header.set_implicit(true);
    let servers = document.entry(TOML_SERVERS).or_insert(without_header.into()).as_table_like_mut();
    let servers = servers.ok_or_else(|| format!("`{TOML_SERVERS}` is not a table; mend it and try again"))?;
    let set_command = |entry: &mut dyn TableLike| {
        entry.insert("command", value(&argv[0]));
        entry.insert("args", value(Array::from_iter(&argv[1..])));
    };
    match servers.get_mut(product.name()) {
        None => {
            let mut entry = Table::new();
            set_command(&mut entry);
            entry.insert("env_vars", value(Array::from_iter(product.forwarded().iter().copied())));
            servers.insert(product.name(), entry.into());
        }
        Some(entry) if is_our_server(product, &toml_argv(entry)) && toml_argv(entry) != argv => {
            entry.as_table_like_mut().map(set_command);
        }
        Some(_) => {}
    }
    Ok(())
}

fn toml_argv(entry: &Item) -> Vec<String> {
    let args = entry.get("args").and_then(Item::as_array).into_iter().flatten().filter_map(|word| word.as_str());
    entry.get("command").and_then(Item::as_str).into_iter().chain(args).map(str::to_owned).collect()
}
