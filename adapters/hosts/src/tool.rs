//! Sorts a host's tool call into an edit, a shell command or neither.

use std::path::{Component, Path, PathBuf};

use crate::json::Json;
use crate::patch;
use crate::repair::repair;

/// What the agent did with a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolUse {
    /// Files were written, changed, moved or deleted. Never empty.
    Edit(Vec<FileEdit>),
    Shell {
        command: String,
        /// Where it runs, if the call names a folder of its own.
        folder: Option<PathBuf>,
    },
    Other,
}

/// One file touched by a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit {
    /// Free of `.` and `..`, and absolute if the payload gave a working folder.
    pub path: PathBuf,
    /// The text that the tool put in: the whole file, a replacement, or a patch's added lines.
    pub new_text: String,
}

const PATH_KEYS: [&str; 5] = ["file_path", "filePath", "path", "notebook_path", "target_file"];
const NEW_TEXT_KEYS: [&str; 7] =
    ["content", "contents", "file_text", "new_string", "newString", "new_str", "new_source"];
const PATCH_KEYS: [&str; 4] = ["command", "patchText", "patch", "input"];
const FOLDER_KEYS: [&str; 4] = ["workdir", "dir_path", "working_directory", "cwd"];

impl ToolUse {
    pub(crate) fn read(name: &str, arguments: Json, cwd: Option<&Path>) -> ToolUse {
        // Copilot sends a patch as a bare string, and once sent all arguments as JSON in a string.
        let bare = arguments.text();
        let embedded = bare.as_deref().map(|text| repair(text.as_bytes()));
        let arguments = embedded.as_deref().map_or(arguments, Json::new);
        let cwd = cwd.unwrap_or(Path::new(""));

        match name.to_ascii_lowercase().as_str() {
            "write" | "write_file" | "create" | "create_file" | "str_replace" | "edit" | "multiedit"
            | "notebookedit" | "replace" | "delete" => edits(named_file(arguments), cwd),
            "apply_patch" => {
                let text = first_text(arguments, PATCH_KEYS);
                let files = patch::edits(text.as_deref().or(bare.as_deref()).unwrap_or_default());
                edits(if files.is_empty() { named_file(arguments) } else { files }, cwd)
            }
            "bash" | "shell" | "powershell" | "run_shell_command" | "exec_command" | "run_command"
            | "run_terminal_cmd" | "execute_command" => shell(arguments, cwd),
            _ => ToolUse::Other,
        }
    }
}

fn first_text<const N: usize>(arguments: Json, keys: [&str; N]) -> Option<String> {
    arguments.fields(keys).into_iter().find_map(Json::text)
}

fn named_file(arguments: Json) -> Vec<FileEdit> {
    let Some(path) = first_text(arguments, PATH_KEYS) else { return Vec::new() };
    let new_text = first_text(arguments, NEW_TEXT_KEYS).unwrap_or_else(|| {
        let mut pieces = Vec::new();
        arguments.get("edits").for_each_item(|edit| pieces.extend(first_text(edit, NEW_TEXT_KEYS)));
        pieces.join("\n")
    });
    vec![FileEdit { path: path.into(), new_text }]
}

fn shell(arguments: Json, cwd: &Path) -> ToolUse {
    let [command, cmd] = arguments.fields(["command", "cmd"]);
    let command = command.or(cmd);
    let Some(command) = command.text().or_else(|| command.decode().map(script_of)) else {
        return ToolUse::Other;
    };
    let folder = first_text(arguments, FOLDER_KEYS).map(|folder| cwd.join(folder));
    match patch::in_shell_command(&command) {
        Some((subfolder, files)) => edits(files, &folder.as_deref().unwrap_or(cwd).join(subfolder)),
        None => ToolUse::Shell { command, folder },
    }
}

fn script_of(argv: Vec<String>) -> String {
    match argv.as_slice() {
        [_shell, flag, script] if flag == "-c" || flag == "-lc" => script.clone(),
        _ => argv.join(" "),
    }
}

fn edits(mut files: Vec<FileEdit>, folder: &Path) -> ToolUse {
    for file in &mut files {
        file.path = without_dots(&folder.join(&file.path));
    }
    if files.is_empty() { ToolUse::Other } else { ToolUse::Edit(files) }
}

/// Resolves `.` and `..` without asking the disk, where the file may be gone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match (component, plain.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                plain.pop();
            }
            _ => plain.push(component),
        }
    }
    plain
}
