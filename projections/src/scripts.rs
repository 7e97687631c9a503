use serde_json::Value;

use crate::node::Node;

/// Runs the JavaScript attached to a schema node. Folds and hooks never do.
pub trait Scripts {
    /// The result of `export` on `arguments`, `None` if the code has no such export, or why it failed.
    fn call(&self, code: &str, export: &str, arguments: &[Value]) -> Result<Option<Value>, String>;
}

impl Node {
    /// A node as attached JavaScript sees it.
    pub fn to_script_argument(&self) -> Value {
        let mut json = self.to_json();
        json.insert("file".into(), format!("{}.md", self.id()).into());
        for list in ["pin", "exclude"] {
            json.insert(list.into(), self.list(list).into());
        }
        json.into()
    }
}
