//! No room to write: under a limit on file sizes, and on a small disk that is really full.

use std::process::Command;

use serde_json::json;

use super::{cures, fire_hooks, sample};
use crate::harness::{HOOK, Outcome, SPOR, World, assert_holds};

/// Nothing can be written past this many blocks of 512 bytes in any file.
fn limited(world: &World, blocks: u32, program: &str, line: &str, stdin: &str) -> Outcome {
    world.run("/bin/sh", &format!(r#"-c 'ulimit -f {blocks}; exec "$0" "$@"' '{program}' {line}"#), stdin)
}

#[test]
fn reads_and_hooks_go_on_and_a_write_says_truly_whether_it_was_saved() {
    let world = World::new();
    sample(&world);
    let (mut saved, mut refused) = (0, 0);
    for blocks in [0, 8, 100, 200, 300, 450, 4_000] {
        let id = format!("task-{blocks}");
        world.write_node(&format!("dec-{blocks}"), "decision", "Written by hand", "");
        assert_holds(&limited(&world, blocks, SPOR, "query --ids", "").ok(), &[&format!("dec-{blocks}\n")]);
        let payload = json!({"cwd": world.cwd, "session_id": id}).to_string();
        limited(&world, blocks, HOOK, "session-start", &payload).ok();

        let added = limited(&world, blocks, SPOR, &format!("add --id {id} Squeezed in"), "");
        let is_there = world.spor("query --ids").contains(&format!("{id}\n"));
        assert_eq!(added.code == Some(0), is_there, "{added:?}");
        if is_there {
            saved += 1;
        } else {
            refused += 1;
            assert_holds(&added.stderr, &["error", "too large", "ulimit -f"]);
        }
    }
    assert!(saved > 0 && refused > 0);
    // The failed write leaves both files open, as a crash would, and there is no room to repair them.
    assert_eq!(limited(&world, 8, SPOR, "add Refused", "").code, Some(1));
    let payload = json!({"cwd": world.cwd, "session_id": "last"}).to_string();
    assert_holds(&limited(&world, 8, HOOK, "session-start", &payload).ok(), &["task-ship"]);
    assert_holds(&limited(&world, 8, SPOR, "doctor", "").ok(), &["nothing can be saved", "cure", "ulimit -f"]);
    world.assert_settles();
    assert_eq!(cures(&world), "");
}

struct Mounted(std::path::PathBuf);

impl Drop for Mounted {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("-l").arg(&self.0).status();
    }
}

#[test]
#[ignore = "mounts a tmpfs, and so needs root"]
fn a_disk_that_fills_up_loses_nothing_and_is_named_by_doctor() {
    let world = World::new();
    let disk = world.at(world.root.join("disk")).cwd;
    let mounted = Command::new("mount").args(["-t", "tmpfs", "-o", "size=8m", "tmpfs"]).arg(&disk).status();
    assert!(mounted.unwrap().success(), "this machine does not let us mount a tmpfs");
    let _mounted = Mounted(disk.clone());
    let world = world.with("SPOR_HOME", disk.join("graph"));
    sample(&world);
    let ballast = disk.join("ballast");
    for free_kib in [0, 4, 16, 32, 64, 96, 128, 192, 256] {
        world.write_node(&format!("dec-{free_kib}"), "decision", "Written by hand", "");
        std::fs::write(&ballast, vec![1; 8 << 20]).unwrap_err();
        let file = std::fs::File::options().write(true).open(&ballast).unwrap();
        file.set_len(file.metadata().unwrap().len() - (free_kib << 10)).unwrap();
        drop(file);

        let id = format!("task-{free_kib}");
        let added = world.run(SPOR, &format!("add --id {id} Squeezed in. {}", "word ".repeat(4_000)), "");
        assert!(added.code == Some(0) || added.stderr.contains("free some space"), "{added:?}");
        fire_hooks(&world);
        assert_holds(&world.spor("query --ids"), &[&format!("dec-{free_kib}\n")]);
        for line in ["next", "search billing", "history task-ship", "log", "cost", "verify"] {
            world.spor(line);
        }
        assert_holds(&cures(&world), &["free some space"]);
        world.run(SPOR, "rebuild", "");
        assert_holds(&world.spor("get task-ship"), &["p1"]);

        std::fs::remove_file(&ballast).unwrap();
        world.assert_settles();
        assert_eq!(world.node_path(&id).exists(), added.code == Some(0), "{added:?}");
        assert_eq!(cures(&world), "");
    }
}
