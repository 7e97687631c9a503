//! Editing JSON settings in place, so that their comments, order and layout stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::plan::Edited;

/// Applies `change` to the top-level object. A file that this empties is no longer wanted.
pub(super) fn edit(
    text: Option<&str>,
    allows_comments: bool,
    change: impl FnOnce(&CstObject) -> Result<(), String>,
) -> Edited {
    let source = text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n");
    let document = CstRootNode::parse(source, &syntax(allows_comments))
        .map_err(|error| format!("not valid JSON ({error}); mend it and try again"))?;
    let root = document.object_value_or_create().ok_or("not a JSON object; mend it and try again")?;
    change(&root)?;
    let edited = document.to_string();
    if edited == source {
        return Ok(text.map(str::to_owned));
    }
    Ok(Some(edited).filter(|edited| edited.chars().any(|c| !c.is_whitespace() && c != '{' && c != '}')))
}

/// A file that the host would not read is not one to add hooks to.
fn syntax(allows_comments: bool) -> ParseOptions {
    ParseOptions {
        allow_comments: allows_comments,
        allow_trailing_commas: allows_comments,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// The object under `key`, which is made if it is missing or null.
pub(super) fn object_at(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    require_one(parent, key, Value::is_object, "an object")?;
    Ok(parent.object_value_or_set(key))
}

/// Refuses a key that holds the wrong kind of value, or that is there twice: the host reads only the last.
pub(super) fn require_one(parent: &CstObject, key: &str, fits: fn(&Value) -> bool, kind: &str) -> Result<(), String> {
    if parent.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count() > 1 {
        return Err(format!("`{key}` is there twice; merge the two and try again"));
    }
    match value_at(parent, key) {
        Some(value) if !value.is_null() && !fits(&value) => {
            Err(format!("`{key}` is not {kind}; mend it and try again"))
        }
        _ => Ok(()),
    }
}

pub(super) fn value_at(parent: &CstObject, key: &str) -> Option<Value> {
    parent.get(key)?.value()?.to_serde_value()
}

/// Leaves the text alone if it already says so.
pub(super) fn set(parent: &CstObject, key: &str, value: &Value) {
    match parent.get(key) {
        Some(_) if value_at(parent, key).as_ref() == Some(value) => {}
        Some(property) => property.set_value(input(value)),
        None => drop(parent.append(key, input(value))),
    }
}

/// Removes a list or an object that holds nothing, not even a comment.
pub(super) fn remove_if_empty(property: CstObjectProp) {
    let is_filler = |child: &CstNode| child.is_token() || child.is_whitespace() || child.is_newline();
    if property.value().is_some_and(|value| value.children().iter().all(is_filler)) {
        property.remove();
    }
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
