//! The `HELPDESK_REDACT*` and `ZENDESK_GDPR_*` settings.

use serde_json::json;
use simulator::{Vendor, sample};

use super::*;

fn with_all(desk: Desk, settings: &[(&str, &str)]) -> Desk {
    settings.iter().fold(desk, |desk, (name, value)| desk.with(name, value))
}

/// The level, as the result shows it.
fn level(client: &mut Client, desk: &str) -> &'static str {
    let ticket = client.call("get_ticket", json!({"desk": desk, "ticket": sample::MAIL_THREAD}));
    let is_hidden = |key: &str| ticket[key].as_str().unwrap().starts_with('[');
    match (is_hidden("requester"), is_hidden("assignee")) {
        (false, _) => "off",
        (true, false) => "customers",
        (true, true) => "strict",
    }
}

#[test]
fn the_zendesk_switch_holds_for_zendesk_alone_and_the_safer_setting_wins() {
    let zammad = Desk::sample(Vendor::Zammad);
    let mut desk = redacted(Vendor::Zendesk);
    for (name, value) in zammad.sim.env() {
        desk = desk.with(name, &value);
    }
    for (general, own, on_zendesk, on_zammad) in [
        ("", "", "customers", "customers"),
        ("", "true", "strict", "customers"),
        ("", "false", "off", "customers"),
        ("off", "true", "strict", "off"),
        ("Customers", "false", "customers", "customers"),
    ] {
        desk = with_all(desk, &[("HELPDESK_REDACT", general), ("ZENDESK_GDPR_SANITIZATION", own)]);
        let mut client = desk.connect();
        assert_eq!((level(&mut client, "zendesk"), level(&mut client, "zammad")), (on_zendesk, on_zammad));
    }
}

#[test]
fn kinds_and_terms_can_be_kept() {
    const TEXT: &str = "Refund 120 EUR. Write to help@bistro.example or ring +44 20 7946 0958.";
    let hidden = |settings: &[(&str, &str)]| {
        let desk = with_all(redacted(Vendor::Zendesk), settings);
        let ticket = maries_ticket(&desk, TEXT);
        let text = opening_text(&mut desk.connect(), ticket);
        ["120", "help@", "7946"].map(|part| !text.contains(part))
    };
    assert_eq!(hidden(&[]), [false, true, true]);
    assert_eq!(hidden(&[("ZENDESK_GDPR_KEEP_ENTITIES", "")]), [true, true, true]);
    assert_eq!(hidden(&[("HELPDESK_REDACT_KEEP", "phone number, FINANCIAL_AMOUNT")]), [false, true, false]);
    assert_eq!(hidden(&[("ZENDESK_GDPR_ALLOWLIST", "Forte, HELP@bistro.example")]), [false, false, true]);
    let both = [
        ("HELPDESK_REDACT_KEEP", "PHONE_NUMBER"),
        ("ZENDESK_GDPR_KEEP_ENTITIES", "EMAIL_ADDRESS,PHONE_NUMBER"),
    ];
    assert_eq!(hidden(&both), [true, true, false]);
}

#[test]
fn the_threshold_reaches_the_model() {
    let desk = with_model(redacted(Vendor::Zendesk), &[]).with("ZENDESK_GDPR_THRESHOLD", "0");
    let ticket = maries_ticket(&desk, "Grinder Burrs");
    assert!(opening_text(&mut desk.connect(), ticket).starts_with("[PERSON_NAME_"));
}

#[test]
fn a_bad_value_stops_the_start_and_names_the_setting() {
    for (name, value, advice) in [
        ("HELPDESK_REDACT", "on", "customers, strict, off"),
        ("ZENDESK_GDPR_SANITIZATION", "maybe", "true or false"),
        ("HELPDESK_REDACT_KEEP", "NAMES", "PERSON_NAME"),
        ("ZENDESK_GDPR_THRESHOLD", "50", "from 0 to 1"),
        ("HELPDESK_REDACT_THRESHOLD", "NaN", "from 0 to 1"),
        ("ZENDESK_GDPR_MODEL_DTYPE", "q4", "q8 or fp32"),
        ("ZENDESK_GDPR_MODEL", "/no/such/folder", "nor a folder"),
    ] {
        let ran = redacted(Vendor::Zendesk).with(name, value).run(&[]);
        assert!(ran.status == 2 && ran.err.contains(name) && ran.err.contains(advice), "{ran:?}");
    }
}
