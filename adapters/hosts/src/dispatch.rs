//! Setting a host to work on a task with nobody watching.

use serde_json::Value;

use crate::Host;

/// How to start a host on a task, in the folder that it is to work in.
#[derive(Debug)]
pub struct Dispatch {
    pub program: &'static str,
    /// Whether the prompt goes on standard input. If not, it is the last argument.
    pub prompt_on_stdin: bool,
    /// For a host that goes into the background by itself: the arguments that list its sessions.
    pub list_sessions: Option<&'static [&'static str]>,
    leading: &'static [&'static str],
    settings: &'static [(Setting, Spelling, Option<&'static str>)],
    trailing: &'static [&'static str],
}

/// Something that the user may choose for a run. Not every host has each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Model,
    Name,
    PermissionMode,
    Agent,
    Sandbox,
    ApprovalPolicy,
}

#[derive(Clone, Copy, Debug)]
enum Spelling {
    Flag(&'static str),
    /// A flag that must come before the subcommand.
    Global(&'static str),
}

const MODEL: (Setting, Spelling, Option<&str>) = (Setting::Model, Spelling::Flag("--model"), None);
const PLAIN: Dispatch = Dispatch {
    program: "",
    prompt_on_stdin: false,
    list_sessions: None,
    leading: &[],
    settings: &[MODEL],
    trailing: &[],
};

impl Host {
    pub fn dispatch(self) -> &'static Dispatch {
        match self {
            Host::ClaudeCode => &Dispatch {
                program: "claude",
                list_sessions: Some(&["agents", "--json"]),
                leading: &["--bg"],
                settings: &[
                    (Setting::Name, Spelling::Flag("--name"), None),
                    MODEL,
                    (Setting::PermissionMode, Spelling::Flag("--permission-mode"), None),
                    (Setting::Agent, Spelling::Flag("--agent"), None),
                ],
                ..PLAIN
            },
            Host::Codex => &Dispatch {
                program: "codex",
                prompt_on_stdin: true,
                leading: &["exec", "--json"],
                settings: &[
                    (Setting::ApprovalPolicy, Spelling::Global("--ask-for-approval"), Some("never")),
                    (Setting::Sandbox, Spelling::Flag("--sandbox"), Some("workspace-write")),
                    MODEL,
                ],
                trailing: &["-"],
                ..PLAIN
            },
            Host::Gemini => &Dispatch {
                program: "gemini",
                settings: &[MODEL, (Setting::PermissionMode, Spelling::Flag("--approval-mode"), Some("auto_edit"))],
                trailing: &["-p"],
                ..PLAIN
            },
            Host::Cursor => &Dispatch { program: "agent", leading: &["-p", "--trust", "--force"], ..PLAIN },
            Host::Copilot => {
                &Dispatch { program: "copilot", leading: &["--allow-all-tools"], trailing: &["-p"], ..PLAIN }
            }
            Host::OpenCode => &Dispatch {
                program: "opencode",
                prompt_on_stdin: true,
                leading: &["run"],
                settings: &[(Setting::Name, Spelling::Flag("--title"), None), MODEL],
                ..PLAIN
            },
        }
    }
}

impl Dispatch {
    pub fn has(&self, setting: Setting) -> bool {
        self.settings.iter().any(|(own, ..)| *own == setting)
    }

    /// The arguments between the program and the prompt. Settings that this host lacks are left out.
    pub fn args(&self, chosen: &[(Setting, &str)]) -> Vec<String> {
        let (mut global, mut flags) = (Vec::new(), Vec::new());
        for (setting, spelling, default) in self.settings {
            let value = chosen.iter().find(|(chosen, _)| chosen == setting).map(|(_, value)| *value).or(*default);
            match (spelling, value) {
                (Spelling::Global(flag), Some(value)) => global.extend([(*flag).to_owned(), as_operand(value)]),
                (Spelling::Flag(flag), Some(value)) => flags.extend([(*flag).to_owned(), as_operand(value)]),
                (_, None) => {}
            }
        }
        let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
        [global, owned(self.leading), flags, owned(self.trailing)].concat()
    }
}

/// Text that no host can take for a flag, and that an argument can hold.
pub fn as_operand(text: &str) -> String {
    let text = text.replace('\0', "");
    if text.starts_with('-') { format!(" {text}") } else { text }
}

/// The id in the `backgrounded · <id> · <name>` that a host prints on going into the background.
pub fn background_id(output: &str) -> Option<&str> {
    output.lines().find(|line| line.contains("backgrounded"))?.split('·').nth(1).map(str::trim)
}

/// Whether a listing of sessions shows this one still at work. `None` if it is no such listing.
pub fn is_at_work(listing: &[u8], id: Option<&str>, name: &str) -> Option<bool> {
    let sessions: Vec<Value> = serde_json::from_slice(listing).ok()?;
    let ours = |session: &&Value| id.is_some_and(|id| session["id"] == id) || session["name"] == name;
    Some(
        sessions
            .iter()
            .filter(ours)
            .any(|session| !matches!(session["state"].as_str(), Some("done" | "failed" | "stopped"))),
    )
}
