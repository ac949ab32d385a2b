use serde_json::json;
use simulator::Vendor;
use simulator::sample::*;
use simulator::world::Status;

use crate::harness::{Client, Desk, Era, assert_has};

on_every_vendor!(by_default_nothing_reaches_a_customer, read_only_lists_and_runs_no_write);

fn by_default_nothing_reaches_a_customer(vendor: Vendor) {
    let desk = Desk::sample(vendor).with("HELPDESK_ALLOW", "").with("HELPDESK_CONFIRM", "none");
    let mut client = desk.connect();
    assert_eq!(client.tool("create_ticket"), None);
    let reply = client.error("reply_to_customer", json!({"ticket": CHAT, "text": "Hello"}));
    assert_has(reply, &["`customer`", "HELPDESK_ALLOW", "`draft`"]);
    let new = json!({"subject": "Hello", "text": "Hello", "requester": "imogen", "group": "Orders"});
    assert_has(client.error("create_ticket", new), &["HELPDESK_ALLOW"]);
    assert_has(client.error("create_ticket", json!({"subject": "Hello"})), &["HELPDESK_ALLOW"]);
    let steps = client.call("offboarding_report", json!({"user": "okafor"})).to_string();
    assert!(steps.contains("HELPDESK_ALLOW") && !steps.contains("set_user_status"), "{steps}");
    assert!(desk.writes().is_empty());
    assert_eq!(client.call("add_internal_note", json!({"ticket": CHAT, "text": "Hello"}))["applied"], true);
}

fn read_only_lists_and_runs_no_write(vendor: Vendor) {
    let desk = Desk::sample(vendor);
    let confirmed = desk.connect().previewed("add_internal_note", json!({"ticket": CHAT, "text": "Hello"}));
    let mut command = desk.command();
    command.arg("--read-only");
    let mut client = Client::start(command, Era::Stateless, false);
    assert!(client.tools().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert_has(client.error("add_internal_note", confirmed), &["--read-only"]);
    assert!(desk.writes().is_empty());
}

#[test]
fn closing_for_good_on_zendesk_is_an_admins_effect() {
    let desk = Desk::sample(Vendor::Zendesk).with("HELPDESK_ALLOW", "internal, customer");
    let mut client = desk.connect();
    let closed = json!({"ticket": ORDINARY, "status": "closed"});
    assert_has(client.error("update_ticket", closed.clone()), &["`admin`", "solved"]);
    assert_has(client.error("update_tickets", json!({"changes": [closed]})), &["`admin`"]);
    client.apply("update_ticket", json!({"ticket": ORDINARY, "status": "close"}));
    assert_eq!(desk.ticket(ORDINARY).status, Status::SOLVED);
    assert_has(
        client.error("add_internal_note", json!({"ticket": CLOSED, "text": "Late."})),
        &["final", "create_ticket"],
    );

    let desk = desk.with("HELPDESK_ALLOW", "all");
    assert_has(desk.connect().call("update_ticket", closed), &["never be changed or reopened"]);
}
