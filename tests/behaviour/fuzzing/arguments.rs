//! Tool arguments and cursors, through the binary. Writes are previewed and never confirmed.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use simulator::Vendor;
use simulator::sample::*;

use super::{Mutator, rounds};
use crate::harness::{Client, Desk, wait_until};

on_every_vendor!(any_argument_gets_an_answer, a_forged_cursor_gets_an_answer);

const DATES: &[&str] = &["2027-01-31", "7d", "last week", "in 3 days", "9999-12-31 23:59", "0001-01-01"];
const NAMES: &[&str] =
    &["Imogen Hartley", "Ann <a@b.example>", "+44 20 7946 0000", "Bluefinch", "role:admin", "12"];
const QUERIES: &[&str] =
    &["tags:vip subject:\"a b\"", "priority:4 AND (tag:'a' OR group_id:null)", "state.name:open"];
const TICKETS: &[&str] = &["#1012", "1012", "/agent/tickets/1012", "/#ticket/zoom/12"];
const WORDS: &[&str] =
    &["grinder jams", "high", "Repairs", "waiting for parts", "Hello [PERSON_NAME_1]", "1,5"];

/// A tool, arguments that it accepts, and the place and seeds of the one to vary.
fn targets() -> Vec<(&'static str, Value, &'static str, &'static [&'static str])> {
    let one = |tool, name: &'static str, seeds| (tool, json!({&name[1..]: ""}), name, seeds);
    let on_ticket =
        |tool, name: &'static str, seeds| (tool, json!({"ticket": ORDINARY, &name[1..]: ""}), name, seeds);
    let field = |label: &str| json!({"ticket": ORDINARY, "fields": {label: ""}});
    let new = json!({"subject": "A", "text": "B", "requester": "imogen", "group": "Orders"});
    vec![
        one("get_ticket", "/ticket", TICKETS),
        one("find_tickets", "/query", WORDS),
        one("find_tickets", "/tag", WORDS),
        one("find_tickets", "/status", WORDS),
        one("find_tickets", "/native_query", QUERIES),
        one("find_tickets", "/requester", NAMES),
        one("find_tickets", "/company", NAMES),
        one("find_tickets", "/since", DATES),
        one("find_tickets", "/until", DATES),
        one("ticket_report", "/since", DATES),
        one("ticket_report", "/until", DATES),
        one("find_user", "/query", NAMES),
        one("customer_overview", "/name", NAMES),
        one("search_knowledge", "/query", WORDS),
        one("search_knowledge", "/article", TICKETS),
        one("undo_change", "/change", WORDS),
        on_ticket("get_attachment", "/attachment", WORDS),
        on_ticket("add_internal_note", "/text", WORDS),
        on_ticket("apply_macro", "/macro", WORDS),
        on_ticket("update_ticket", "/assignee", NAMES),
        on_ticket("update_ticket", "/pending_until", DATES),
        on_ticket("update_ticket", "/add_tags", WORDS),
        on_ticket("update_ticket", "/confirmation", WORDS),
        ("update_ticket", field("Order number"), "/fields/Order number", WORDS),
        ("update_ticket", field("Cause"), "/fields/Cause", WORDS),
        ("reply_to_customer", json!({"ticket": ORDINARY, "text": "A", "cc": ""}), "/cc", NAMES),
        ("create_ticket", new.clone(), "/subject", WORDS),
        ("create_ticket", new, "/requester", NAMES),
    ]
}

/// A result or an error of the tool's. A panic gives neither, and the desk must have understood us.
fn answered(client: &mut Client, tool: &str, arguments: Value) {
    // Shown if the server never answers.
    println!("{tool} {arguments}");
    let response = client.request("tools/call", json!({"name": tool, "arguments": arguments}));
    if let Err(error) = Client::body_of(&response) {
        let confused = ["HTTP 5", "not as "].iter().any(|words| error.to_string().contains(words));
        assert!(!confused, "{tool} {arguments}: {error}");
    }
}

fn any_argument_gets_an_answer(vendor: Vendor) {
    let desk = Desk::varied(vendor, |options| options.zammad.elasticsearch = true);
    let desk = desk.redacting();
    let (mut client, mut mutator) = (desk.connect(), Mutator::new());
    for _ in rounds(3) {
        for (tool, mut arguments, place, seeds) in targets() {
            *arguments.pointer_mut(place).unwrap() = mutator.of(seeds).into();
            answered(&mut client, tool, arguments);
        }
        assert!(desk.writes().is_empty());
        desk.sim.reset_log();
    }
}

fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    BASE64.encode(Sha256::digest(value.to_string()))
}

/// A cursor's check is no secret, so what is behind it must stand any input too.
fn a_forged_cursor_gets_an_answer(vendor: Vendor) {
    let desk = Desk::seeded(vendor, 60);
    let (mut client, mut mutator) = (desk.connect(), Mutator::new());
    client.call("whoami", json!({}));
    wait_until(|| !desk.journal().is_empty());
    let caller = desk.journal()[0]["caller"].clone();
    for search in [json!({"state": "all"}), json!({"state": "all", "query": "the"})] {
        let seal = digest(json!([caller, "find_tickets", search, null]));
        let sealed = |payload: &Value| {
            let payload = BASE64.encode(payload.to_string());
            format!("{}{payload}", &digest(json!([seal, payload]))[..8])
        };
        let mut arguments = search.clone();
        arguments["limit"] = json!(1);
        let first = client.call("find_tickets", arguments.clone());
        let cursor = first["next_cursor"].as_str().unwrap();
        let mut payload: Value = serde_json::from_slice(&BASE64.decode(&cursor[8..]).unwrap()).unwrap();
        assert_eq!(sealed(&payload), cursor);
        let (now, place) = (payload[1].clone(), payload[2].as_str().unwrap().to_owned());
        for _ in rounds(30) {
            let ends_of_time = [json!(-377_705_023_201_i64), json!(253_402_207_200_i64)];
            payload[1] = ends_of_time.get(mutator.0.usize(..10)).unwrap_or(&now).clone();
            payload[2] = mutator.with_other_numbers(&place).into();
            arguments["cursor"] = sealed(&payload).into();
            answered(&mut client, "find_tickets", arguments.clone());
        }
    }
}

impl Mutator {
    /// Random edits rarely leave a structure whole, so half the time only its numbers change.
    fn with_other_numbers(&mut self, text: &str) -> String {
        if self.0.bool() {
            return self.of(&[text]);
        }
        let extremes = ["0", "4294967295", "9223372036854775807", "18446744073709551615"];
        let runs = text.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
        let runs = runs.map(|run| match run[0].is_ascii_digit() && self.0.u8(..3) == 0 {
            true => self.0.choice(extremes).unwrap(),
            false => std::str::from_utf8(run).unwrap(),
        });
        runs.collect()
    }
}
