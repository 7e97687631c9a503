//! Five replicas write at random while the network, the server and their own disks let them down.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::Server;
use super::link::{Link, Weather};
use crate::harness::{SPOR, World, mirror};

const MEMBERS: usize = 5;
const STEPS: usize = 100;
const SHARED_NODES: usize = 4;

/// A write that exited with 0. Its mark occurs nowhere else.
struct Acknowledged {
    member: usize,
    mark: String,
    queued: bool,
    step: usize,
}

struct Simulation {
    random: TestRng,
    server: Server,
    members: Vec<(World, Link)>,
    acknowledged: Vec<Acknowledged>,
}

impl Simulation {
    fn new(seed: u8) -> Self {
        let server = Server::start(&World::new());
        let members: Vec<_> = (0..MEMBERS).map(|number| Link::with_member(&server, &format!("m{number}"))).collect();
        for number in 0..SHARED_NODES {
            members[0].0.spor(&format!("add --id task-{number} Shared work"));
        }
        members.iter().for_each(|(world, _)| drop(world.spor("sync")));
        Self {
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
            server,
            members,
            acknowledged: Vec::new(),
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn step(&mut self, step: usize) {
        let (member, share, moment) = (self.below(MEMBERS), self.below(100), self.below(40_000) as u64);
        let (node, field, mark) = (self.below(SHARED_NODES), self.below(2), format!("mark{step}x"));
        let line = match self.below(8) {
            0 | 1 => format!("add {mark}"),
            2 => format!("add --id task-wanted-{} {mark}", self.below(6)),
            3 => format!("edit task-wanted-{} --set f{field}={mark}", self.below(6)),
            4 => format!("add --blocks task-{node} {mark}"),
            _ => format!("edit task-{node} --set f{field}={mark}"),
        };
        let (outage, mishap, which_request) = (self.below(8), self.below(16), self.below(2));
        let (world, link) = &self.members[member];
        match outage {
            0 | 1 => link.set(Weather::Down),
            2..5 => link.set(Weather::Clear),
            _ => {}
        }
        let mishap = match mishap {
            0 | 1 => Some(Weather::CutRequest(share)),
            2..5 => Some(Weather::CutAnswer(share)),
            5 | 6 => Some(Weather::Repeat),
            7 => Some(Weather::Kill(self.server.process.as_ref().unwrap().id(), moment)),
            _ => None,
        };
        let kills = matches!(mishap, Some(Weather::Kill(..)));
        // A command's first request is its pull, and its second its proposal.
        link.next(mishap.into_iter().flat_map(|it| std::iter::repeat_n(Weather::Clear, which_request).chain([it])));
        let outcome = world.run(SPOR, &line, "");
        link.next([]);
        if outcome.code == Some(0) {
            self.acknowledged.push(Acknowledged { member, mark, queued: outcome.stderr.contains("queued"), step });
        } else {
            let expected = ["exists", "no node", "the server refused"];
            assert!(expected.iter().any(|reason| outcome.stderr.contains(reason)), "{line}: {outcome:?}");
        }
        if kills {
            self.server.restart();
        }
    }

    fn run(&mut self, steps: std::ops::Range<usize>) {
        steps.for_each(|step| self.step(step));
    }
}

fn export(world: &World) -> Vec<u8> {
    let output = world.command(SPOR, "export").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

fn simulate(seed: u8) {
    let mut team = Simulation::new(seed);
    let fifth = STEPS / 5;
    team.run(0..fifth);
    let backup = team.server.back_up();
    team.run(fifth..2 * fifth);
    team.server.restore(&backup);
    team.run(2 * fifth..3 * fifth);

    let (home, saved) = (team.members[0].0.home.clone(), team.server.world.root.join("saved-home"));
    mirror(&home, &saved);
    team.run(3 * fifth..4 * fifth);
    mirror(&saved, &home);
    // What was on that disk alone went with it.
    team.acknowledged.retain(|write| !(write.member == 0 && write.queued && write.step >= 3 * fifth));
    team.run(4 * fifth..STEPS);

    for (world, link) in team.members.iter().chain(&team.members) {
        link.set(Weather::Clear);
        world.spor("sync");
    }
    let servers = export(&team.server.world);
    let in_the_graph =
        String::from_utf8_lossy(&servers).into_owned() + &team.server.world.spor("log --json --stream graph");
    let mut dead_letters = 0;
    for (number, (world, _)) in team.members.iter().enumerate() {
        assert!(export(world) == servers, "member {number} has another graph than the server");
        assert_eq!(world.json("status")["team"]["outbox"], 0);
        world.spor("verify");
        let review = world.json("review").to_string();
        for Acknowledged { mark, .. } in team.acknowledged.iter().filter(|write| write.member == number) {
            assert!(in_the_graph.contains(mark) || review.contains(mark), "{mark} of member {number} is lost");
            dead_letters += usize::from(!in_the_graph.contains(mark));
        }
    }
    team.server.world.spor("verify");
    let queued = team.acknowledged.iter().filter(|write| write.queued).count();
    println!("seed {seed}: {} acknowledged, {queued} queued, {dead_letters} refused", team.acknowledged.len());
    assert!(dead_letters > 0 && queued > dead_letters, "too calm a run: {queued} queued, {dead_letters} refused");
}

#[test]
fn replicas_agree_and_nothing_acknowledged_is_lost() {
    simulate(1);
}

#[test]
#[ignore = "takes a minute"]
fn so_they_do_with_other_seeds() {
    (2..5).for_each(simulate);
}
