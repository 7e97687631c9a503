//! A server's backups.

use std::os::unix::fs::PermissionsExt;

use super::Server;
use crate::harness::{World, assert_holds, assert_lacks};

#[test]
fn a_member_proposes_again_what_a_restored_server_has_lost() {
    let world = World::new();
    world.with("SPOR_HOME", world.root.join("server")).write_node("task-filed", "task", "From before the team", "");
    let mut server = Server::start(&world);
    let member = server.admin();
    member.spor("add --type decision --id dec-before Prices are whole cents");
    let backup = server.back_up();
    member.spor("add --type decision --id dec-after Refunds go to the same card");
    assert_eq!(backup.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_lacks(&String::from_utf8_lossy(&std::fs::read(&backup).unwrap()), &[&server.admin_token]);

    server.restore(&backup);
    let newcomer = server.joined("newcomer", &server.admin_token);
    assert_holds(&newcomer.spor("get dec-before"), &["whole cents"]);
    newcomer.refused("get dec-after");
    member.spor("sync");
    assert_holds(&newcomer.spor("get dec-after"), &["same card"]);
    let has_file = |id: &str| server.world.node_path(id).exists();
    member.eventually("the server's files", || ["task-filed", "dec-before", "dec-after"].into_iter().all(has_file));
    for world in [&member, &server.world] {
        world.spor("verify");
    }
}

#[test]
fn a_restore_takes_only_a_whole_backup_and_an_empty_home() {
    let server = Server::start(&World::new());
    let backup = server.back_up();
    assert_holds(&server.world.refused(&format!("serve restore {}", backup.display())), &["is in use"]);
    server.world.write("notes.txt", "Mine");
    assert_holds(&server.world.refused("serve backup notes.txt"), &["is not a server's backup"]);

    let empty = server.world.with("SPOR_HOME", server.world.root.join("empty")).with("SPOR_DATABASE", "");
    let whole = std::fs::read(backup).unwrap();
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    let cut = |length: usize| whole[..length].to_vec();
    for damaged in
        [cut(0), cut(30), cut(whole.len() - 1), flipped(12), flipped(14), flipped(70), flipped(whole.len() - 50)]
    {
        empty.write("damaged", damaged);
        assert_holds(&empty.refused("serve restore damaged"), &["`spor serve backup FILE` makes one"]);
        assert!(!empty.home.exists());
    }

    // With the tokens lost, the journal alone brings the graph back.
    server.world.spor("log --export journal");
    empty.spor("serve restore journal");
    assert_holds(&empty.refused("serve init --name Other --email other@example.com"), &["has an admin already"]);
    assert_holds(&empty.spor("serve init --name Admin --email admin@example.com"), &["spor_pat_"]);
}

#[test]
fn a_home_has_one_server() {
    let server = Server::start(&World::new());
    assert_holds(&server.world.refused("serve --listen 127.0.0.1:0"), &["a server is running on"]);
}
