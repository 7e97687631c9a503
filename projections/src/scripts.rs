use serde_json::Value;

use crate::node::Node;

/// Runs the JavaScript attached to a schema node. Folds and hooks never do.
pub trait Scripts {
    /// The result of `export` on `arguments`, `None` if the code has no such export, or why it failed.
    fn call(&self, code: &str, export: &str, arguments: &[Value]) -> Result<Option<Value>, String>;

    /// Why the code does not compile, or fails as it loads.
    fn load_error(&self, code: &str) -> Option<String> {
        // Nothing is exported under the empty name, so nothing is called.
        (!code.is_empty()).then(|| self.call(code, "", &[]).err()).flatten()
    }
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
