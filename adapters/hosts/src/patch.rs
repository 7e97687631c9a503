//! The `apply_patch` format, which GPT models use on every host.

use std::path::PathBuf;

use crate::FileEdit;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "\n*** End Patch";
/// A move reads as two files: the old name, then the new one with the added lines.
const FILE_HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// The files that `patch` names, as it spells them, each with the lines it gains.
pub(crate) fn edits(patch: &str) -> Vec<FileEdit> {
    let mut files: Vec<FileEdit> = Vec::new();
    for line in patch.lines() {
        if let Some(path) = FILE_HEADERS.iter().find_map(|header| line.strip_prefix(header)) {
            files.push(FileEdit { path: path.trim().into(), new_text: String::new() });
        } else if let (Some(added), Some(file)) = (line.strip_prefix('+'), files.last_mut()) {
            file.new_text.push_str(added);
            file.new_text.push('\n');
        }
    }
    files.retain(|file| !file.path.as_os_str().is_empty());
    files
}

/// Recognises `[cd FOLDER &&] apply_patch <<EOF …`, giving the folder and the files.
///
/// A script that goes on to run git is left as a shell command, so that its commit is noticed.
pub(crate) fn in_shell_command(command: &str) -> Option<(PathBuf, Vec<FileEdit>)> {
    let (before, rest) = command.split_once(BEGIN)?;
    let (setup, _) = before.split_once("apply_patch")?;
    let (patch, after) = rest.rsplit_once(END).unwrap_or((rest, ""));
    let files = edits(patch);
    if files.is_empty() || after.contains("git ") {
        return None;
    }
    let steps = setup.split(['&', ';', '\n']).filter_map(shlex::split);
    let folders = steps.filter_map(|words| match words.as_slice() {
        [cd, folder] if cd == "cd" => Some(folder.clone()),
        _ => None,
    });
    Some((folders.collect(), files))
}
