//! The ids in a vendor's own records come with their names.

use serde_json::json;
use simulator::Vendor;
use simulator::sample::ORDINARY;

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
