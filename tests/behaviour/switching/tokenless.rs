use serde_json::json;
use simulator::{Vendor, sample};

use super::{connect, switched};
use crate::harness::{Client, Desk, assert_has};
use crate::signin::save_storage_state;

fn start(flags: &[&str], settings: &[(&str, &str)]) -> (Desk, Client) {
    let desk = Desk::sample(Vendor::Zendesk);
    save_storage_state(&desk, sample::ME);
    let client = connect(switched("tokenless-zendesk-mcp", &desk), flags, settings);
    (desk, client)
}

#[test]
fn its_session_and_its_tools_work_with_only_the_command_changed() {
    let (desk, mut client) = start(&[], &[]);
    assert!(client.tool_names().contains(&"zendesk_login".into()));
    let ticket = client.call("zendesk_get_ticket", json!({"ticketId": "1012"}));
    assert_has(&ticket, &["[PERSON_NAME_", "Bluefinch"]);
    assert!(!ticket.to_string().contains("Boateng"));

    client.apply("zendesk_add_comment", json!({"ticketId": "1012", "body": "Checked the seal."}));
    assert_eq!((desk.copies_of(1012, "Checked the seal."), desk.mails()), (1, 0));
    let public = json!({"ticketId": "1012", "body": "Hello", "isPublic": true});
    assert_has(client.error("zendesk_add_comment", public), &["HELPDESK_ALLOW"]);
}

#[test]
fn three_additions_give_the_old_behaviour_and_every_variable_is_taken() {
    let (desk, mut client) = start(
        &["--toolsets", "zendesk"],
        &[
            ("HELPDESK_ALLOW", "all"),
            ("ZENDESK_GDPR_SANITIZATION", "true"),
            ("ZENDESK_API_TIMEOUT", "30000"),
            ("ZENDESK_LOGIN_TIMEOUT", "300000"),
            ("ZENDESK_GDPR_MODEL_DTYPE", "q8"),
            ("ZENDESK_GDPR_KEEP_ENTITIES", "FINANCIAL_AMOUNT"),
            ("ZENDESK_GDPR_ALLOWLIST", "SEPTEO Avocat,kwame.boateng@bluefinch.example"),
            ("ZENDESK_GDPR_THRESHOLD", "0.5"),
            ("ZENDESK_GDPR_PSEUDONYMS", "false"),
        ],
    );
    let tools = client.tool_names();
    assert_eq!(tools.len(), 19);
    let manual = include_str!("../../../docs/switching.md");
    assert_eq!(tools.iter().find(|tool| !manual.contains(&format!("`{tool}`"))), None);
    assert!(!client.call("zendesk_session_status", json!({})).to_string().contains("Lindqvist"));
    let ticket = client.call("zendesk_get_ticket", json!({"ticketId": "1012"}));
    assert_has(ticket, &["[PERSON_NAME]", "kwame.boateng@bluefinch.example"]);

    client.apply("zendesk_add_comment", json!({"ticketId": "1012", "body": "Hello", "isPublic": true}));
    assert!(desk.mails() > 0);
}
