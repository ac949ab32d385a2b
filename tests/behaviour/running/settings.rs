use std::collections::BTreeSet;

use serde_json::json;
use simulator::sample::*;
use simulator::{Fault, FaultKind, Vendor};

use crate::harness::{Desk, Ran, assert_has, binary};

#[test]
fn the_manual_lists_exactly_the_settings_that_exist() {
    let is_name = |word: &&str| {
        word.trim_end_matches('_').contains('_')
            && word.starts_with(|c: char| c.is_ascii_uppercase())
            && !word.contains(|c: char| !c.is_ascii_uppercase() && !c.is_ascii_digit() && c != '_')
    };
    let settings = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/settings");
    let files = std::fs::read_dir(settings.join("desk_kinds")).unwrap().map(|file| file.unwrap().path());
    let files = files.chain(["names.rs", "redaction.rs"].map(|file| settings.join(file)));
    let code: String = files.map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let known: BTreeSet<_> = code.split('"').filter(is_name).collect();
    let manual = include_str!("../../../docs/settings.md");
    let documented: BTreeSet<_> = manual.split('`').filter(is_name).collect();
    assert_eq!(known.difference(&documented).collect::<Vec<_>>(), [&""; 0], "not documented");
    let first_cells = manual.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let listed: BTreeSet<_> = first_cells.flat_map(|cell| cell.split('`')).filter(is_name).collect();
    assert_eq!(listed.difference(&known).collect::<Vec<_>>(), [&""; 0], "documented, but not read");
}

#[test]
fn a_bad_setting_stops_the_start_and_is_named_without_its_value() {
    let desk = Desk::sample(Vendor::Zammad);
    for (name, value, named) in [
        ("HELPDESK_ALLOW", "everything", "internal, customer and admin"),
        ("HELPDESK_CONFIRM", "nope", "auto, form, code, none"),
        ("HELPDESK_ALOW", "nothing", "Did you mean HELPDESK_ALLOW?"),
        ("HELPDESK_TIMEOUT", "soon", "number"),
        ("HELPDESK_STORE", "mysql://me:hunter2@db.invalid/x", "postgres://"),
        ("ZAMMAD_URL", "http://desk.invalid", "https"),
        ("ZAMMAD_URL", "https://me:hunter2@desk.invalid", "password"),
        ("FRESHSERVICE_APIKEY", "hunter2", "FRESHSERVICE_DOMAIN"),
    ] {
        // Without a tool, `call` lists them and asks no desk.
        let ran = Ran::of(desk.command().env(name, value).arg("call"));
        assert_has(&ran.err, &[name, named]);
        assert!(ran.status == 2 && ran.out.is_empty() && !ran.err.contains(value), "{ran:?}");
    }
    let missing =
        Ran::of(desk.command().env("HELPDESK_CA_FILE", desk.home.path().join("absent.pem")).arg("call"));
    assert_has(missing.err, &["HELPDESK_CA_FILE", "absent.pem"]);
    assert_has(Ran::of(binary(desk.home.path()).arg("call")).err, &["ZAMMAD_URL", "--demo"]);
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_files() {
    let desk = Desk::sample(Vendor::Zammad).with("HELPDESK_ALLOW", "");
    let home = desk.home.path();
    let allowed = |environment: &str, flags: &[&str]| {
        let mut command = desk.command();
        command
            .current_dir(home)
            .env("HELPDESK_ALLOW", environment)
            .args(["call", "whoami", "--json"])
            .args(flags);
        Ran::of(&mut command).body()["allowed_effects"].clone()
    };
    std::fs::write(home.join(".env"), "\u{feff}# mine\r\n\r\nexport helpdesk_allow = \"Customer\"\r\n")
        .unwrap();
    assert_eq!(allowed("", &[]), "internal");
    std::fs::write(home.join("data/settings.env"), "HELPDESK_ALLOW=admin").unwrap();
    assert_eq!(allowed("", &[]), "admin");
    assert_eq!(allowed("", &["--env-file", ".env"]), "customer");
    assert_eq!(allowed("internal", &["--env-file", ".env"]), "internal");
    assert_eq!(allowed("all", &["--read-only"]), "none");
}

#[test]
fn of_two_write_switches_the_safer_wins() {
    for (vendor, switch, value, general, allowed) in [
        (Vendor::Zendesk, "ZENDESK_ALLOW_WRITES", "true", "", "internal,customer,admin"),
        (Vendor::Zendesk, "ZENDESK_ALLOW_WRITES", "TRUE", "internal", "internal"),
        (Vendor::Zendesk, "ZENDESK_ALLOW_WRITES", "false", "all", "none"),
        (Vendor::Freshservice, "FRESHSERVICE_READ_ONLY", "1", "all", "none"),
        (Vendor::Freshservice, "FRESHSERVICE_READ_ONLY", "0", "", "internal"),
    ] {
        let desk = Desk::sample(vendor).with(switch, value).with("HELPDESK_ALLOW", general);
        assert_eq!(desk.connect().call("whoami", json!({}))["allowed_effects"], allowed, "{switch}={value}");
    }
}

#[test]
fn a_zendesk_oauth_token_wins_over_an_api_token() {
    let desk = Desk::sample(Vendor::Zendesk);
    let (token, pasted) = (desk.sim.token(AGENT), format!("{}/agent/tickets/5", desk.sim.url()));
    let desk =
        desk.with("ZENDESK_OAUTH_TOKEN", &token).with("ZENDESK_URL", "").with("ZENDESK_SUBDOMAIN", &pasted);
    assert_eq!(desk.connect().call("whoami", json!({}))["name"], "Tomás Ferreira");
}

#[test]
fn freshservice_takes_what_its_api_does_not_say() {
    let desk = Desk::sample(Vendor::Freshservice)
        .with("FRESHSERVICE_CLOSED_STATUSES", "waiting for parts")
        .with("FRESHSERVICE_AGENT", "maya.lindqvist@larkspur.example")
        .with("FRESHSERVICE_MAX_RETRIES", "0");
    let mut client = desk.connect();
    assert_eq!(client.call("whoami", json!({}))["name"], "Maya Lindqvist");
    let closed = client.call("find_tickets", json!({"state": "closed"}));
    assert!(crate::harness::numbers(&closed["tickets"]).contains(&CUSTOM_STATUS));
    desk.sim.inject(Fault::new(FaultKind::RateLimited { retry_after: 1 }).on("GET", "tickets/1012"));
    assert_has(client.error("get_ticket", json!({"ticket": ORDINARY})), &["rate limit"]);
}

#[test]
fn an_unknown_workspace_is_named_with_the_choices() {
    let desk = Desk::sample(Vendor::Freshservice).with("FRESHSERVICE_WORKSPACE_ID", "99");
    assert_has(
        desk.connect().error("find_tickets", json!({})),
        &["FRESHSERVICE_WORKSPACE_ID is 99", "Choices: 2"],
    );
    assert!(!desk.command().arg("doctor").output().unwrap().status.success());
}

#[test]
fn a_refusal_asks_for_no_more_than_the_least_effect() {
    let desk = Desk::sample(Vendor::Freshservice).with("HELPDESK_ALLOW", "none");
    let note = json!({"ticket_id": ORDINARY, "body": "Seen"});
    assert_has(desk.connect().error("create_ticket_note", note), &["the effect `internal`,"]);
}
