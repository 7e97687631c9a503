use crate::harness::{World, assert_holds, assert_lacks};

const OUTDATED: &str = "may be outdated";

fn lines(word: &str, count: usize) -> String {
    (0..count).map(|number| format!("let {word}_{number} = {number};\n")).collect()
}

fn anchored_world() -> World {
    let world = World::new();
    world.write("src/pay.rs", lines("pay", 10));
    world.commit_all("Start");
    world.write_node("dec-cents", "decision", "Amounts are integer cents", "paths: [src/pay.rs]");
    world.spor("drain");
    world
}

fn after_drain(world: &World) -> String {
    world.spor("drain");
    world.briefing()
}

#[test]
fn a_node_is_marked_while_its_file_is_gone_or_rewritten() {
    let world = anchored_world();
    world.git("rm -q src/pay.rs");
    assert_holds(&world.spor("drain"), &["marked dec-cents"]);
    for told in [world.briefing(), world.digest("what does dec-cents say"), world.spor("brief dec-cents")] {
        assert_holds(&told, &["dec-cents", "may be outdated: src/pay.rs is gone"]);
    }
    world.write("src/pay.rs", lines("pay", 2) + &lines("other", 9));
    assert_holds(&after_drain(&world), &["src/pay.rs was rewritten"]);
    world.spor("rebuild");
    world.spor("verify");
    assert_holds(&world.briefing(), &[OUTDATED]);

    world.write("src/pay.rs", lines("other", 90) + &lines("pay", 7).replace("let", "    let").replace('\n', "\r\n"));
    assert_lacks(&after_drain(&world), &[OUTDATED]);
    assert_lacks(&world.node_file("dec-cents"), &["outdated"]);
}

#[test]
fn a_session_start_has_the_check_done_once_head_has_moved() {
    let world = anchored_world();
    world.write("src/pay.rs", lines("other", 10));
    world.commit_all("Start over");
    world.git("pack-refs --all");
    world.eventually("the mark", || world.briefing().contains(OUTDATED));
}

#[test]
fn a_renamed_file_is_not_gone() {
    let world = anchored_world();
    for (from, to) in [("src/pay.rs", "src/money.rs"), ("src/money.rs", "money.rs")] {
        world.git(&format!("mv {from} {to}"));
        assert_lacks(&after_drain(&world), &[OUTDATED]);
        world.commit_all("Move");
        assert_lacks(&after_drain(&world), &[OUTDATED]);
    }
    world.write("money.rs", lines("other", 10));
    assert_holds(&after_drain(&world), &["was rewritten"]);
}

#[test]
fn a_nodes_own_uncommitted_work_does_not_count_against_it() {
    let world = anchored_world();
    world.write("src/pay.rs", lines("decimal", 10));
    world.write_node("dec-decimal", "decision", "Amounts are decimals", "paths: [src/pay.rs, src/never.rs]");
    world.spor("drain");
    world.commit_all("Switch");
    world.spor("drain");
    assert_holds(&world.spor("brief dec-cents"), &["### dec-cents (decision, may be outdated"]);
    assert_lacks(&world.spor("brief dec-decimal"), &["### dec-decimal (decision, may be outdated"]);
    world.write("src/pay.rs", lines("float", 10));
    assert_holds(&world.spor("drain"), &["marked dec-decimal"]);
}

#[test]
fn an_old_node_is_measured_from_its_date_or_its_commit_until_someone_revises_it() {
    let world = World::new();
    let on = |day: &str| world.with("GIT_COMMITTER_DATE", format!("2027-{day}T09:00:00Z"));
    world.write("a.rs", lines("first", 10));
    on("01-01").commit_all("Start");
    world.write("a.rs", lines("second", 10));
    let second = on("02-01").commit_all("Again");
    world.write("a.rs", lines("third", 10));
    on("03-05").commit_all("And again");
    world.write_node("dec-dated", "decision", "Dated", "paths: [a.rs]");
    world.write_node("dec-linked", "decision", "Linked", &format!("commits: [shop@{second}]"));
    assert_holds(&world.spor("drain"), &["marked dec-dated", "marked dec-linked"]);

    let later = world.with("SPOR_NOW", "2027-03-11T12:00:00Z");
    for id in ["dec-dated", "dec-linked"] {
        later.spor(&format!("edit {id} --set summary=Checked"));
    }
    assert_lacks(&after_drain(&later), &[OUTDATED]);
}

#[test]
fn a_node_from_a_branch_says_so_until_the_branch_has_merged() {
    for landing in ["merge -q spike", "merge -q --squash spike"] {
        let world = anchored_world();
        world.git("switch -qc spike");
        let start = world.git("rev-parse HEAD");
        world.write("spike.rs", lines("spike", 5));
        let sha = world.commit_all("Try");
        for (id, sha) in [("dec-spike", sha.as_str()), ("dec-early", start.trim())] {
            world.write_node(
                id,
                "decision",
                "A trial",
                &format!("paths: [spike.rs]\nbranch: spike\nbranch_commit: {sha}"),
            );
        }
        world.spor("drain");
        world.git("switch -q main");
        let told = after_drain(&world);
        assert_eq!(told.matches("from unmerged branch spike").count(), 2, "{told}");
        assert_lacks(&told, &[OUTDATED]);

        world.git(landing);
        world.commit_all("Land");
        assert_lacks(&after_drain(&world), &["unmerged", OUTDATED]);
        world.git("branch -D spike");
        assert_lacks(&after_drain(&world), &["unmerged", OUTDATED]);
    }
}
