//! Our entries in a host's hook file.

use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::Product;
use super::command::{Programs, is_our_hook};
use super::json_file::{input, object_at, remove_if_empty, require_one, value_at};
use super::layout::{HookStyle, Trigger};

/// New entries go last and old ones keep their place, because Codex approves each hook by its position.
pub(super) fn add(root: &CstObject, style: &HookStyle, programs: &Programs) -> Result<(), String> {
    if !style.grouped && root.get("version").is_none() {
        root.append("version", input(&json!(1)));
    }
    let (hooks, triggers) = (object_at(root, "hooks")?, programs.product.triggers(programs.host, style));
    for trigger in &triggers {
        require_one(&hooks, trigger.name, Value::is_array, "a list")?;
        let (list, wanted) = (hooks.array_value_or_set(trigger.name), entry(style, trigger, programs));
        match take_ours(programs.product, &list, true).kept {
            Some(kept) if kept.to_serde_value().as_ref() == Some(&wanted) => {}
            Some(kept) => drop(kept.replace_with(input(&wanted))),
            None => drop(list.append(input(&wanted))),
        }
    }
    clear_events(programs.product, &hooks, |name| triggers.iter().all(|trigger| trigger.name != name));
    Ok(())
}

pub(super) fn remove(product: Product, root: &CstObject, style: &HookStyle) {
    let Some(property) = root.get("hooks") else { return };
    if !property.object_value().is_some_and(|hooks| clear_events(product, &hooks, |_| true)) {
        return;
    }
    remove_if_empty(property);
    if let (false, [_], Some(version)) = (style.grouped, &root.properties()[..], root.get("version")) {
        version.remove();
    }
}

fn entry(style: &HookStyle, trigger: &Trigger, programs: &Programs) -> Value {
    let (timeout, per_second) = style.timeout;
    let command =
        json!({"type": "command", "command": programs.hook_line(trigger), timeout: trigger.seconds * per_second});
    let mut entry = if style.grouped { json!({"hooks": [command]}) } else { command };
    if let Some(matcher) = trigger.matcher {
        entry["matcher"] = matcher.into();
    }
    entry
}

/// Takes our entries out of the chosen events, and says whether there were any.
fn clear_events(product: Product, hooks: &CstObject, chosen: impl Fn(&str) -> bool) -> bool {
    let mut removed = false;
    for event in hooks.properties() {
        if event.decoded_name().is_some_and(|name| chosen(&name))
            && event.array_value().is_some_and(|list| take_ours(product, &list, false).removed)
        {
            removed = true;
            remove_if_empty(event);
        }
    }
    removed
}

#[derive(Default)]
struct Taken {
    removed: bool,
    kept: Option<CstObject>,
}

/// Removes our commands from one event's list. With `keep_first`, the first entry that is wholly ours stays.
fn take_ours(product: Product, list: &CstArray, keep_first: bool) -> Taken {
    let mut taken = Taken::default();
    for entry in objects(list) {
        let group = entry.array_value("hooks");
        let size = group.as_ref().map_or(1, |group| group.elements().len());
        let commands = group.map_or_else(|| vec![entry.clone()], |group| objects(&group));
        let ours: Vec<CstObject> = commands.into_iter().filter(|command| is_ours(product, command)).collect();
        if ours.is_empty() {
            continue;
        }
        if ours.len() < size {
            ours.into_iter().for_each(CstObject::remove);
        } else if keep_first && taken.kept.is_none() {
            taken.kept = Some(entry);
            continue;
        } else {
            entry.remove();
        }
        taken.removed = true;
    }
    taken
}

fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(|element| element.as_object()).collect()
}

fn is_ours(product: Product, command: &CstObject) -> bool {
    // Copilot also takes the line under the name of its shell.
    ["command", "bash"].iter().any(|key| {
        value_at(command, key).is_some_and(|line| line.as_str().is_some_and(|line| is_our_hook(product, line)))
    })
}
