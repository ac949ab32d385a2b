//! Names stand for ids in native operations too, in results and in arguments.

use serde_json::json;
use simulator::Vendor;
use simulator::freshservice::{Entity, wire_id};
use simulator::sample::{ME, ORDINARY, REPAIRS, REPAIRS_AGENT};

use crate::harness::{Desk, assert_has};

on_every_vendor!(a_read_names_its_agents_and_groups_unless_redaction_is_strict);

fn a_read_names_its_agents_and_groups_unless_redaction_is_strict(vendor: Vendor) {
    let (operation, arguments, record, agent_key) = match vendor {
        Vendor::Zendesk => {
            ("zendesk_request", json!({"path": format!("tickets/{ORDINARY}")}), "/ticket", "assignee_id")
        }
        Vendor::Freshservice => {
            ("get_ticket_by_id", json!({"ticket_id": ORDINARY}), "/ticket", "responder_id")
        }
        Vendor::Zammad => {
            let path = format!("tickets/{}", simulator::zammad::ticket_id(ORDINARY));
            ("zammad_request", json!({"path": path}), "", "owner_id")
        }
    };
    let desk = Desk::sample(vendor).with("HELPDESK_REDACT", "").with("HELPDESK_REDACT_MODEL", "none");
    let result = desk.connect().call(operation, arguments.clone());
    let (ticket, names) = (result.pointer(record).unwrap(), result["names"].as_array().unwrap());
    assert!(names.contains(&json!({"id": ticket[agent_key], "agent": "Tomás Ferreira"})), "{result}");
    assert!(names.contains(&json!({"id": ticket["group_id"], "group": "Orders"})), "{result}");

    let strict = desk.with("HELPDESK_REDACT", "strict").connect().call(operation, arguments);
    assert_has(&strict["names"], &["Orders", "PERSON_NAME"]);
    assert!(!strict.to_string().contains("Ferreira"), "{strict}");
}

#[test]
fn a_write_takes_people_and_groups_by_name() {
    let desk = Desk::sample(Vendor::Freshservice);
    let mut client = desk.connect();
    let update = |fields| json!({"ticket_id": ORDINARY, "ticket_fields": fields});
    client.apply(
        "freshservice_update_ticket",
        update(json!({"responder_id": "Okafor", "group_id": "repairs"})),
    );
    let ticket = desk.ticket(ORDINARY);
    assert_eq!((ticket.assignee, ticket.group), (Some(REPAIRS_AGENT), Some(REPAIRS)));
    let unclear = client.error("freshservice_update_ticket", update(json!({"responder_id": "Daniel"})));
    assert_has(unclear, &["more than one"]);
    let outside = client.error("freshservice_update_ticket", json!({"ticket_id": ORDINARY, "priority": 4}));
    assert_has(outside, &["inside `ticket_fields`"]);

    let time = json!({"ticket_id": ORDINARY, "agent_id": "me", "time_spent": "1h 15m"});
    let entry = client.apply("create_ticket_time_entry", time)["time_entry"].take();
    assert_eq!(
        (&entry["agent_id"], &entry["time_spent"]),
        (&json!(wire_id(Entity::Person, ME)), &json!("01:15"))
    );
}

#[test]
fn a_ticket_is_not_linked_to_itself() {
    let desk = Desk::sample(Vendor::Zammad);
    let link = json!({"ticket": ORDINARY, "other": format!("#{ORDINARY}")});
    assert_has(desk.connect().error("zammad_link_tickets", link), &["named twice"]);
}
