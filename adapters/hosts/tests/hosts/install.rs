//! Installing and removing, on generated settings.

use std::path::Path;

use proptest::prelude::*;
use serde_json::json;
use spor_hosts::Host;
use spor_hosts::install::{Installer, Places, Plan, Product, Scope, agents_md};

fn installer<'a>(home: &'a Path, bin: &'a str) -> Installer<'a> {
    Installer { places: Places { product: Product::Spor, home, repo: home, env: &|_| None }, bin, version: "1.0.0" }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn uninstalling_gives_back_the_same_settings(
        fields in prop::collection::btree_map("[a-g]{1,4}", "\\PC{0,8}", 1..4),
        shared_event in prop::sample::select(&["SessionStart", "sessionEnd", "Other"][..]),
        host in prop::sample::select(&Host::ALL[..5]),
        bin in "/[a-z '\"$\\\\é]{1,8}",
    ) {
        let home = tempfile::tempdir().unwrap();
        let settings = json!({"version": 1, "env": fields, "hooks": {shared_event: [{"command": "theirs"}]}});
        let file = installer(home.path(), &bin).places.hook_file(host, Scope::User);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, format!("{settings:#}\n")).unwrap();

        let mut plan = Plan::default();
        installer(home.path(), "/old").install(&mut plan, host, Scope::User).unwrap();
        installer(home.path(), &bin).install(&mut plan, host, Scope::User).unwrap();
        let hooks = plan.changes().next().and_then(|change| change.after.as_deref()).unwrap();
        prop_assert_eq!(hooks.matches(" session-start ").count(), 1);
        installer(home.path(), "/new").uninstall(&mut plan, host, Scope::User).unwrap();
        prop_assert_eq!(plan.changes().map(|change| &change.after).next(), None);
    }

    #[test]
    fn no_briefing_costs_agents_md_a_line(
        text in "a\n((```|~~~|# b|<!-- spor:begin --> c|)\n){0,5}",
        briefing in "((```|<!-- spor:end -->|<!-- spor:begin -->|é)\n){0,5}",
    ) {
        let repo = tempfile::tempdir().unwrap();
        std::fs::write(repo.path().join("AGENTS.md"), text).unwrap();
        let mut plan = Plan::default();
        for _ in 0..2 {
            agents_md::write(&mut plan, repo.path(), Some(&briefing)).unwrap();
        }
        agents_md::remove(&mut plan, repo.path()).unwrap();
        prop_assert_eq!(plan.changes().map(|change| &change.after).next(), None);
    }
}

#[test]
fn each_product_comes_and_goes_without_touching_the_other() {
    let home = tempfile::tempdir().unwrap();
    let spor = installer(home.path(), "/bin");
    let spar = Installer { places: Places { product: Product::Spar, ..spor.places }, ..spor };
    let files =
        |plan: &Plan| plan.changes().map(|change| (change.file.clone(), change.after.clone())).collect::<Vec<_>>();
    for host in Host::ALL {
        for (staying, passing) in [(&spor, &spar), (&spar, &spor)] {
            let mut plan = Plan::default();
            staying.install(&mut plan, host, Scope::User).unwrap();
            let alone = files(&plan);
            passing.install(&mut plan, host, Scope::User).unwrap();
            let both = files(&plan);
            staying.install(&mut plan, host, Scope::User).unwrap();
            assert_eq!(files(&plan), both, "{host}");
            passing.uninstall(&mut plan, host, Scope::User).unwrap();
            assert_eq!(files(&plan), alone, "{host}");
        }
    }
}
