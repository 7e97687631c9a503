//! Runs the JavaScript attached to schema nodes, in QuickJS.
//!
//! [`Sandbox::call`] evaluates a strict ES module and calls one of its exports, with JSON in and
//! out. Whatever goes wrong is a [`ScriptError`]. A script has the language and nothing else: no
//! clock, randomness, code generation, imports or I/O. Each call gets a new interpreter, so a
//! result depends on the code and the arguments alone.
//!
//! ```
//! use serde_json::json;
//!
//! let sandbox = spor_gates::Sandbox::default();
//! let code = "export const validate = (node) => node.owner ? [] : ['needs an owner'];";
//! assert_eq!(sandbox.call(code, "validate", &[json!({})])?, Some(json!(["needs an owner"])));
//! assert_eq!(sandbox.call(code, "rank", &[])?, None);
//! # Ok::<(), spor_gates::ScriptError>(())
//! ```

mod error;
mod interpreter;
mod limits;
mod realm;
mod sandbox;

pub use error::ScriptError;
pub use sandbox::Sandbox;
