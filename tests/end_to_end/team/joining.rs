//! Joining a team, and where a token may go.

use super::Server;
use crate::harness::{World, assert_holds};

#[test]
fn a_write_on_one_machine_is_briefed_on_another() {
    let server = Server::start(&World::new());
    let (one, two) = (server.admin(), server.joined("laptop", &server.admin_token));
    assert_holds(
        &one.spor("add --type decision --id dec-cents Prices are whole cents"),
        &["added dec-cents", &server.url],
    );
    assert_holds(&two.spor("get dec-cents"), &["author: Admin <admin@example.com>"]);
    assert_holds(&two.briefing(), &["dec-cents"]);
    for world in [&one, &two, &server.world] {
        world.spor("verify");
    }
    one.eventually("the server's own file", || server.world.node_path("dec-cents").exists());
}
