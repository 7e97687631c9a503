//! A hook's answer, in each host's dialect.

use serde_json::json;

use crate::host::Dialect;
use crate::install::Product;
use crate::{HookEvent, Host, Payload, spans};

impl Host {
    /// The line, without its newline, that makes this host show `text` to its model.
    ///
    /// The text is put in a `<spor-context>` span, unless it is one already, so that it is never
    /// distilled back into memory. No host listens at the end of a session.
    pub fn inject(self, event: HookEvent, payload: &Payload, text: &str) -> String {
        self.add_context(event, payload, &spans::wrap(Product::Spor, text))
    }

    pub(crate) fn add_context(self, event: HookEvent, payload: &Payload, context: &str) -> String {
        let answer = match self.profile().dialect {
            Dialect::Nested => {
                // The name must be the one that fired, and several can lead to one of our events.
                let name = payload.event_name.as_deref().unwrap_or(self.event_name(event));
                json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})
            }
            Dialect::FlatCamelCase => json!({"additionalContext": context}),
            Dialect::FlatSnakeCase if event == HookEvent::Prompt => {
                json!({"continue": true, "additional_context": context})
            }
            Dialect::FlatSnakeCase => json!({"additional_context": context}),
        };
        answer.to_string()
    }
}
