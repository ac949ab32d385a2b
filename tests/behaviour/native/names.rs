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

#[test]
fn a_query_takes_names_and_labels_for_numbers() {
    let desk = Desk::sample(Vendor::Freshservice);
    let mut client = desk.connect();
    let okafor = wire_id(Entity::Person, REPAIRS_AGENT);
    for (operation, key, rows, worded, numbered) in [
        ("get_assets", "filter", "assets", "user_id:'Daniel Okafor'", format!("user_id:{okafor}")),
        ("filter_changes", "query", "changes", "status:'Awaiting Approval'", "status:3".into()),
        (
            "filter_tickets",
            "query",
            "tickets",
            "status:open AND agent_id:'okafor'",
            format!("status:2 AND agent_id:{okafor}"),
        ),
    ] {
        let found = client.call(operation, json!({key: worded}))[rows].take();
        assert!(found[0].is_object(), "{worded}");
        assert_eq!(found, client.call(operation, json!({key: numbered}))[rows]);
    }
    assert_has(
        client.error("get_assets", json!({"filter": "department_id:'Sales'"})),
        &["department_id", "an id"],
    );
    assert_has(client.error("filter_changes", json!({"query": "status:'Waiting'"})), &["Awaiting Approval"]);
}

#[test]
fn an_update_takes_dates_as_a_create_does_and_a_list_takes_names() {
    let desk = Desk::sample(Vendor::Freshservice);
    let mut client = desk.connect();
    let update = |end: &str| json!({"change_id": 1, "change_fields": {"planned_end_date": end}});
    let change = client.apply("update_change", update("12 Jan 2097"))["change"].take();
    assert_has(&change["planned_end_date"], &["2097-01-1"]);
    assert_has(client.error("update_change", update("soonish")), &["planned_end_date"]);

    let group =
        |names| json!({"ticket_id": ORDINARY, "name": "Leads", "approval_type": 1, "approver_ids": names});
    assert_has(
        &client.call("create_ticket_approval_group", group(vec!["Okafor"]))["preview"],
        &["Daniel Okafor"],
    );
    assert_has(client.error("create_ticket_approval_group", group(vec!["Okafor"; 51])), &["50 names"]);
}
