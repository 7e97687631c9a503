//! `install`, `upgrade` and `uninstall`: what they do to people's settings.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::harness::{HOOK, SPOR, World, assert_holds, assert_lacks};

pub const EVERY_HOST: &str = "claude codex gemini cursor copilot opencode";

/// Every file and folder below `folder`, but for git's own. A folder's text is empty.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        if !path.ends_with(".git") {
            found.extend(tree(&path));
            found.insert(path.clone(), fs::read_to_string(path).unwrap_or_default());
        }
    }
    found
}

/// Both programs in another folder. Gives the path of `spor`.
pub fn programs_in(world: &World, folder: &str) -> String {
    let folder = world.at(world.root.join(folder)).cwd;
    // A file that this process had written could still be open in another test's child, and refuse to run.
    assert!(std::process::Command::new("cp").args([SPOR, HOOK]).arg(&folder).status().unwrap().success());
    folder.join("spor").display().to_string()
}

fn user(world: &World) -> World {
    world.at(world.root.join("user"))
}

fn read(file: impl AsRef<Path>) -> String {
    fs::read_to_string(file).unwrap()
}

#[test]
fn without_a_host_it_only_looks() {
    let world = World::new();
    assert_holds(&world.refused("install --all"), &["found no agent"]);
    assert_holds(&world.refused("install claud"), &["did you mean 'claude-code'"]);
    user(&world).write(".gemini/settings.json", "{}");
    world.script("codex", "exit 1");
    let before = tree(&world.root);
    assert_holds(&world.spor("install"), &["claude-code  not found", "codex        found", "gemini       found"]);
    assert_holds(
        &world.spor("install --print"),
        &["would create", ".codex/hooks.json", "+", "session-start", "would update"],
    );
    assert_eq!(world.json("install claude --dry-run")["applied"], false);
    assert_eq!(tree(&world.root), before);
    assert_holds(&world.spor("install --all"), &["installed Spor for Codex, Gemini CLI", "approve"]);
}

#[test]
fn settings_keep_all_that_is_not_ours_and_come_back_as_they_were() {
    let world = World::new();
    let home = user(&world);
    let theirs = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "notify spor-hook distill"}]}"#;
    let claude = format!(
        "\u{feff}{{\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {{\r\n\t\t\"PostToolUse\": [\r\n\t\t\t{theirs}\r\n\t\t]\r\n\t}}\r\n}}\r\n"
    );
    let claude = home.write("dotfiles/claude.json", claude);
    fs::set_permissions(&claude, Permissions::from_mode(0o640)).unwrap();
    let link = home.at(".claude").cwd.join("settings.json");
    symlink("../dotfiles/claude.json", &link).unwrap();
    let gemini = home.write(".gemini/settings.json", "// Mine.\n{\n  \"ui\": {}, // dark\n  \"a\": [1,],\n}\n");
    let codex =
        home.write(".codex/config.toml", "# Mine.\nmodel = 'm'  # fast\n\n[mcp_servers.docs]\ncommand = \"docs\"\n");
    let opencode = home.write(".config/opencode/opencode.jsonc", "{\n  // Mine.\n  \"model\": \"m\"\n}\n");
    let before = tree(&home.cwd);

    let backup = PathBuf::from(world.json(&format!("install {EVERY_HOST}"))["backup"].as_str().unwrap());
    assert_eq!(read(backup.join(gemini.strip_prefix("/").unwrap())), before[&gemini]);
    assert_holds(&read(&claude), &["\u{feff}{\r\n\t\"z\": 1.50", theirs, "post-tool --host claude-code"]);
    assert!(!read(&claude).replace("\r\n", "").contains('\n'));
    assert!(link.is_symlink());
    assert_eq!(claude.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_holds(&read(gemini), &["// Mine.", "// dark", "\"timeout\": 10000", "mcpServers"]);
    assert_holds(&read(&codex), &[&before[&codex], "[mcp_servers.spor]"]);
    assert_holds(&read(opencode), &["// Mine.", "\"mcp\""]);

    let installed = tree(&world.root);
    assert_holds(&world.spor(&format!("install {EVERY_HOST}")), &["already installed"]);
    assert_holds(&world.spor("upgrade"), &["already at"]);
    assert_eq!(tree(&world.root), installed);

    world.spor("uninstall");
    assert_eq!(tree(&home.cwd), before);
    assert_holds(&world.spor("uninstall"), &["nothing to uninstall"]);
}

#[test]
fn settings_that_cannot_be_understood_stop_everything() {
    let cases: [(&str, &[u8], &str); 8] = [
        (".claude/settings.json", b"{\"hooks\": ", "not valid JSON"),
        (".claude/settings.json", b"// Claude Code would ignore this file.\n{}", "not valid JSON"),
        (".claude.json", b"[]", "not a JSON object"),
        (".claude.json", b"\xff\xfe{\0}\0", "not UTF-8"),
        (".codex/hooks.json", br#"{"hooks": {"SessionEnd": "x"}}"#, "`SessionEnd` is not a list"),
        (".cursor/hooks.json", br#"{"hooks": {}, "hooks": {}}"#, "there twice"),
        (".codex/config.toml", b"a = 1\n[broken", "on line 2"),
        (".config/opencode/plugins/spor.js", b"// Mine.", "Spor did not write this file"),
    ];
    for (file, contents, cause) in cases {
        let world = World::new();
        let path = user(&world).write(file, contents);
        let before = tree(&world.root);
        assert_holds(&world.refused(&format!("install {EVERY_HOST}")), &[file, cause]);
        world.run(SPOR, "uninstall", "");
        assert_eq!((tree(&world.root), fs::read(path).unwrap()), (before, contents.to_vec()));
    }
}

#[test]
fn a_write_that_fails_undoes_the_earlier_ones() {
    let world = World::new();
    let home = user(&world);
    let settings = home.write(".claude/settings.json", "{\"a\": 1}");
    home.write(".agents", "a file where a folder must go");
    let before = tree(&home.cwd);
    assert_holds(&world.refused("install claude codex"), &[".agents", "nothing was changed"]);
    fs::set_permissions(settings, Permissions::from_mode(0o444)).unwrap();
    assert_holds(&world.refused("install claude"), &["read-only"]);
    assert_eq!(tree(&home.cwd), before);
}

#[test]
fn repo_scope_is_fit_to_commit() {
    let world = World::new();
    world.write("AGENTS.md", "Ours.\n");
    world.write("CLAUDE.md", "Ours too.\n");
    let (before, home) = (tree(&world.cwd), tree(&user(&world).cwd));
    world.at("src").spor(&format!("install {EVERY_HOST} --scope repo"));
    fs::remove_dir(world.cwd.join("src")).unwrap();
    world.spor("enable");
    world.write(".spor.json", &before[&world.cwd.join(".spor.json")]);

    let installed = tree(&world.cwd);
    assert!(before.iter().all(|(file, text)| installed[file] == *text));
    let bin = Path::new(SPOR).parent().unwrap();
    installed.values().for_each(|text| assert_lacks(text, &[bin.to_str().unwrap(), world.root.to_str().unwrap()]));
    assert_eq!(tree(&user(&world).cwd), home);
    assert_holds(&world.spor("uninstall"), &["still installed in repo scope"]);
    world.spor("uninstall --scope repo");
    assert_eq!(tree(&world.cwd), before);
    assert_holds(&user(&world).refused("install claude --scope repo"), &["not a project's git repo"]);
}

#[test]
fn status_shows_an_old_or_moved_install_until_it_is_upgraded() {
    let world = World::new();
    let (home, version) = (user(&world), world.spor("version").trim().to_owned());
    assert_lacks(&world.spor("status"), &["plugin:"]);
    assert_holds(&world.refused("upgrade codex"), &["spor install codex"]);
    world.run(&programs_in(&world, "old"), "install claude codex", "").ok();
    let skill = home.cwd.join(".claude/commands/spor/brief.md");
    home.write(&skill, read(&skill).replace(&version, "0.0.1"));
    // Codex approves a hook by its position, and the entry's other keys are the user's.
    let (hooks, config) = (home.cwd.join(".codex/hooks.json"), home.cwd.join(".codex/config.toml"));
    let mut edited: serde_json::Value = serde_json::from_str(&read(&hooks)).unwrap();
    edited["hooks"]["SessionStart"].as_array_mut().unwrap().push(serde_json::json!({"hooks": [{"command": "theirs"}]}));
    home.write(&hooks, edited.to_string());
    home.write(&config, read(&config) + "startup_timeout_sec = 5\n");

    let stale = format!("(STALE — package {version} installed; run 'spor upgrade')");
    assert_holds(&world.spor("status"), &["plugin:   spor@spor 0.0.1 loaded in Claude Code", &stale, "Codex", &stale]);
    assert_holds(&world.spor("doctor"), &["claude-code (user), codex (user)", "STALE", "cure: run `spor upgrade`"]);
    world.spor("upgrade --print");
    world.spor("upgrade claude");
    assert_holds(&world.spor("status"), &[&format!("{version} loaded in Claude Code (user scope)\n"), &stale]);
    assert_holds(&world.spor("upgrade"), &["approve"]);
    assert_lacks(&world.spor("status"), &["STALE"]);
    assert_holds(&read(&hooks), &[&format!("{HOOK} session-start"), "theirs"]);
    assert_holds(&read(&config), &[SPOR, "startup_timeout_sec"]);
    assert_lacks(&(read(&hooks) + &read(&config)), &["/old/"]);

    home.write(&hooks, read(&hooks) + "}");
    assert_holds(&world.spor("status"), &["not checked in Codex", "not valid JSON"]);
}

#[test]
fn a_moved_host_folder_is_followed_and_another_server_named_spor_stays() {
    let world = World::new();
    let moved = world.at(world.root.join("moved"));
    let world = world.with("CLAUDE_CONFIG_DIR", &moved.cwd);
    let theirs = r#"{"mcpServers": {"spor": {"type": "http", "url": "https://spor.example.com/mcp"}}}"#;
    let servers = moved.write(".claude.json", theirs);
    world.spor("install claude");
    assert!(moved.cwd.join("settings.json").exists() && !user(&world).cwd.join(".claude").exists());
    world.spor("uninstall claude");
    assert_eq!(tree(&moved.cwd), [(servers, theirs.to_owned())].into());
}

#[test]
fn a_preview_shows_no_key() {
    let world = World::new();
    let key = format!("sk-ant-api03-{}", "a1B2c3D4".repeat(8));
    user(&world).write(".claude/settings.json", format!(r#"{{"env": {{"ANTHROPIC_API_KEY": "{key}"}}}}"#));
    assert_lacks(&world.spor("install claude --print"), &[&key]);
}

#[test]
fn skills_are_called_as_each_host_calls_them() {
    let world = World::new();
    world.spor(&format!("install {EVERY_HOST}"));
    let home = user(&world).cwd;
    assert_holds(
        &read(home.join(".claude/commands/spor/brief.md")),
        &["description: \"Brief", "/spor:correct", "$ARGUMENTS"],
    );
    assert_holds(&read(home.join(".gemini/commands/spor/brief.toml")), &["prompt = '''", "/spor:correct", "{{args}}"]);
    assert_holds(&read(home.join(".agents/skills/spor-brief/SKILL.md")), &["name: spor-brief", "$spor-correct"]);
    assert_holds(&read(home.join(".cursor/skills/spor-brief/SKILL.md")), &["name: spor-brief", "/spor-correct"]);
}
