//! Zammad's operations take ticket numbers, although its paths take ids.

use serde_json::json;
use simulator::{Fault, FaultKind, Vendor, sample};

use super::{assert_has, preview};
use crate::harness::Desk;

const TICKET: u64 = sample::ORDINARY;

#[test]
fn tickets_are_linked_once_and_listed_by_number() {
    let desk = Desk::sample(Vendor::Zammad);
    let mut client = desk.connect();
    let link = json!({"ticket": TICKET, "other": "#1016", "link_type": "child"});
    assert_has(
        preview(&mut client, "zammad_link_tickets", link.clone()),
        &["ticket: #1012", "other: #1016", "child"],
    );
    assert_eq!(client.apply("zammad_link_tickets", link.clone())["applied"], true);
    assert_eq!(client.call("zammad_link_tickets", link)["outcome"], "nothing to change");
    let links = client.call("zammad_list_links", json!({"ticket": 1016}));
    let other = &links["assets"]["Ticket"][links["links"][0]["link_object_value"].to_string()];
    assert_eq!((&links["links"][0]["link_type"], &other["number"]), (&json!("parent"), &json!("1012")));
}

#[test]
fn a_merge_that_fails_with_200_is_not_applied() {
    let desk = Desk::sample(Vendor::Zammad);
    let mut client = desk.connect();
    let merge = json!({"ticket": 1016, "into": TICKET});
    let confirmed = client.previewed("zammad_merge_ticket", merge.clone());
    desk.sim.inject(
        Fault::new(FaultKind::fixed(200, json!({"result": "failed", "message": "No."}))).on("PUT", "merge"),
    );
    assert_eq!(client.try_call("zammad_merge_ticket", confirmed).unwrap_err()["outcome"], "not applied");
    let before = desk.sim.world().ticket(TICKET).unwrap().messages.len();
    client.apply("zammad_merge_ticket", merge);
    assert!(desk.sim.world().ticket(TICKET).unwrap().messages.len() > before);
}

#[test]
fn deleting_a_draft_shows_it_first() {
    let desk = Desk::sample(Vendor::Zammad);
    let (mut client, ticket) = (desk.connect(), json!({"ticket": TICKET}));
    assert_has(client.error("zammad_delete_shared_draft", ticket.clone()), &["no shared draft"]);
    client.apply("zammad_save_shared_draft", json!({"ticket": TICKET, "text": "It ships on Monday"}));
    assert_has(preview(&mut client, "zammad_delete_shared_draft", ticket), &["It ships on Monday"]);
    assert!(desk.sim.world().outbox.is_empty());
}

#[test]
fn the_passthrough_reads_only_what_is_on_its_list() {
    let desk = Desk::sample(Vendor::Zammad);
    let mut client = desk.connect();
    assert!(client.call("zammad_request", json!({"path": "/api/v1/triggers"}))["records"].is_array());
    let refused = [
        "signout",
        "sessions/switch/3",
        "ticket_merge/1/1012",
        "settings",
        "user_access_token",
        "ticket_attachment/1/1/1",
    ];
    for path in refused {
        assert_has(client.error("zammad_request", json!({"path": path})), &["not read"]);
    }
    assert_has(client.error("zammad_request", json!({"path": "tickets/../signout"})), &["plain path"]);
    assert!(desk.sim.requests().iter().all(|sent| refused.iter().all(|path| !sent.path.contains(path))));
}

#[test]
fn a_merged_ticket_names_its_target_and_is_not_solved() {
    let desk = Desk::sample(Vendor::Zammad);
    let mut client = desk.connect();
    let before = client.call("ticket_report", json!({}));
    client.apply("zammad_merge_ticket", json!({"ticket": 1016, "into": TICKET}));
    assert_has(&client.call("get_ticket", json!({"ticket": 1016}))["partial"], &[&format!("#{TICKET}")]);
    let solved = |report: &serde_json::Value| report["totals"]["solved"].as_u64().unwrap();
    assert_eq!(solved(&client.call("ticket_report", json!({}))), solved(&before));
}
