//! Every hook at each level, against the example project.

use serde_json::json;

use super::SPAR;
use super::agent::{ANSWERS, Agent, TEST, Told};
use crate::harness::{assert_holds, assert_lacks};

const SOLUTION: &str = "export async function cancel(orders, id) {\n  await mark(id);\n  await refund(id);\n}\n";
const SKELETON: &str = "export async function cancel(orders, id) {\n  // TODO(spar: what if the refund fails?)\n}\n";
const USERS: &str = "export async function cancel(orders, id) {\r\n  await refund(id);\r\n}\r\n";

/// A session that has been reminded of yesterday's gap, been given a task and been stopped by the gate.
fn stopped() -> Agent {
    let agent = Agent::in_example();
    let yesterday = Agent { world: agent.world.on_day("2027-03-09"), session: "s0" };
    yesterday.prompt("Charge orders");
    yesterday.spar("log --concept 'side effects' --model 'a rollback undoes the charge' --reality 'it stays charged'");
    assert_eq!(yesterday.start(), "");
    assert_holds(
        &agent.start(),
        &["<spar-context>", "\"side effects\"", "Charge orders", "stays charged", "spar review g-0001"],
    );
    assert_eq!(agent.start(), "");

    agent.prompt("Add order cancellation");
    assert_eq!(agent.shell("cat src/orders.js | grep ship > /dev/null"), Told::default());
    let commands =
        ["spar suggest-level --session s1 ", "spar predict --session s1 ", "spar mark --session s1 --trivial"];
    assert_holds(&agent.write("src/cancel.js", SOLUTION).denial, &commands);
    assert_holds(&agent.shell("cd src && echo x >> orders.js").denial, &commands);
    assert_eq!(agent.stop(), "");
    agent
}

fn propose(agent: &Agent) {
    agent.world.run(SPAR, "propose --session s1 --file src/cancel.js", SOLUTION).ok();
}

#[test]
fn level_0_asks_nothing_first() {
    let agent = stopped();
    assert_holds(&agent.spar("rush"), &["level 0 (rush)"]);
    assert_eq!(agent.write("src/cancel.js", SOLUTION), Told::default());
    assert_eq!(agent.stop(), "");
    agent.at("18:00").prompt("Now something else");
    assert!(!agent.is_gated());
    agent.spar("rush --off");
    assert!(agent.is_gated());
    agent.spar("level 0");
    assert!(!agent.is_gated());
    assert_eq!(agent.stop(), "");
}

#[test]
fn level_1_predicts_and_compares() {
    let agent = stopped();
    assert_holds(
        &agent.spar("suggest-level --concept refunds"),
        &["level 1 (standard), no open gaps", "3. Where will this go wrong?"],
    );
    // The user's answers arrive as a prompt, which must not cost the task its level.
    agent.prompt("1. in Orders 2. set the status 3. a second click");
    assert_holds(&agent.write("src/cancel.js", SOLUTION).denial, &["level 1", "spar predict"]);
    agent.spar(&format!("predict {ANSWERS}"));
    assert_eq!(agent.write("src/cancel.js", SOLUTION), Told::default());
    assert_eq!(agent.shell("echo '// cancel' >> src/orders.js"), Told::default());
    assert_eq!(agent.stop(), "");
    assert_holds(&agent.spar("done"), &["in Orders", "a second click", "the-closing-review"]);
    assert_eq!(agent.world.spar_json("stats")["totals"]["clean"], 1);
    agent.spar("log --concept refunds --model 'they cannot fail' --reality 'they can' --question 3");
    assert_eq!(agent.world.spar_json("stats")["totals"]["clean"], 0);
}

#[test]
fn level_2_leaves_a_marker_and_a_test_and_compares_with_the_withheld_solution() {
    let agent = stopped();
    assert_holds(
        &agent.spar("suggest-level --concept 'Side Effects'"),
        &["level 2 (skeleton), 1 open gap on \"Side Effects\""],
    );
    assert_holds(&agent.spar(&format!("predict {ANSWERS}")), &["TODO(spar:", "spar propose"]);
    assert_holds(
        &agent.write("src/cancel.js", SOLUTION).context,
        &["no file that you have written holds a `TODO(spar:"],
    );
    assert_holds(&agent.shell("echo '// wiring' >> src/orders.js").context, &["TODO(spar:"]);
    assert_eq!(agent.shell(&format!("cat > src/cancel.js <<'EOF'\n{SKELETON}EOF")), Told::default());
    propose(&agent);
    assert_holds(&agent.stop(), &["left no test", "handing-work-back"]);
    assert_eq!(agent.stop(), "", "it objects once");

    let early = agent.spar("done");
    assert_holds(&early, &["src/cancel.js: 1 marker still to be filled in"]);
    assert_lacks(&early, &["mark(id)"]);
    // The user takes hours over their part.
    agent.world.write("src/cancel.js", USERS);
    agent.at("17:00").prompt("done");
    assert_holds(
        &agent.spar("done"),
        &[
            "src/cancel.js: - is the agent's solution",
            "\n-  await mark(id);\n   await refund",
            "src/orders.js: identical",
        ],
    );
}

#[test]
fn level_3_writes_only_the_test() {
    let agent = stopped();
    agent.spar("level 3");
    assert_holds(&agent.write(TEST, "test()").denial, &["no prediction"]);
    agent.spar(&format!("predict {ANSWERS}"));
    assert_holds(&agent.write("src/cancel.js", SOLUTION).denial, &["spar propose", "spar done", "spar level"]);
    assert_holds(&agent.shell(&format!("echo x | tee {TEST} src/cancel.js")).denial, &["the user types"]);
    assert_eq!(agent.write(TEST, "test()"), Told::default());
    propose(&agent);
    assert_eq!(agent.stop(), "");
    assert_holds(&agent.spar("done"), &["src/cancel.js: missing"]);
    agent.world.write("src/cancel.js", SOLUTION);
    assert_holds(&agent.spar("done"), &["src/cancel.js: identical"]);

    agent.spar("next");
    agent.predict_at(3);
    assert_holds(&agent.stop(), &["level 3", "left no test"]);
    assert_holds(&agent.spar("done"), &["No code was stored"]);
}

#[test]
fn the_suite_must_be_red_and_runs_once_for_each_round_of_edits() {
    let agent = Agent::in_example();
    agent.world.script("suite", "echo ran >> ../runs; grep -q green test/cancel.test.js");
    agent.world.spar("setup --test-command suite");
    let runs = || std::fs::read_to_string(agent.world.root.join("runs")).unwrap().lines().count();
    agent.predict_at(2);
    agent.write(TEST, "red");
    assert_eq!((agent.stop(), agent.stop(), runs()), (String::new(), String::new(), 1));
    agent.write(TEST, "green");
    assert_holds(&agent.stop(), &["\"suite\" passes already"]);

    agent.world.spar("setup --test-command no-such-runner");
    agent.spar("next");
    agent.predict_at(2);
    agent.write(TEST, "whatever");
    let answer = agent.hook("handover", "Stop", json!({}));
    assert_holds(answer["systemMessage"].as_str().unwrap(), &["unknown", "could not be started"]);
    assert!(answer["decision"].is_null());
}

#[test]
fn a_test_counts_once_it_is_written_and_by_its_place_in_the_project() {
    let outer = Agent::in_example();
    let agent = Agent { world: outer.world.at("test/crate"), ..outer };
    agent.world.spar("setup --project . --test-glob 'checks/**'");
    agent.predict_at(3);
    assert!(agent.is_gated(), "a project under test/ is not all tests");
    // The gate lets it through, and then the user refuses it.
    let refused = agent.use_tool("Write", json!({"file_path": "tests/a.rs", "content": "x"}), || {});
    assert_eq!(refused, Told::default());
    assert_holds(&agent.stop(), &["left no test"]);

    for (file, content) in [("checks/a.rs", "x"), ("src/lib.rs", "#[cfg(test)]\nmod tests {}")] {
        agent.spar("next");
        agent.predict_at(3);
        assert_eq!((agent.write(file, content), agent.stop()), (Told::default(), String::new()), "{file}");
    }
}
