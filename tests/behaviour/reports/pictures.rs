//! Bars, the spreadsheet, and the page as a file and as a resource. `browser` draws it.

use serde_json::{Value, json};
use simulator::{Vendor, sample};

use super::{ask, list, row, text, varied};
use crate::harness::{Desk, Ran};

pub const MARKUP: &str = "</script><img src=x onerror=\"document.title='run'\"><!-- {style}";

/// A desk whose most stalled ticket has this subject.
pub fn with_subject(vendor: Vendor, tickets: usize, subject: &str) -> Desk {
    varied(vendor, tickets, |options| {
        let stalled = options.world.open_tickets().min_by_key(|ticket| ticket.updated_at).unwrap().number;
        options.world.ticket_mut(stalled).unwrap().subject = subject.into();
    })
}

/// Standard output and standard error.
pub fn call(desk: &Desk, arguments: &[&str]) -> (String, String) {
    let ran = Ran::of(desk.command().current_dir(desk.home.path()).arg("call").args(arguments));
    (ran.out, ran.err)
}

fn table(desk: &Desk, arguments: &[&str]) -> Value {
    let (output, _) = call(desk, &[arguments, &["--csv"]].concat());
    let rows = csv::Reader::from_reader(output.as_bytes())
        .into_deserialize::<std::collections::BTreeMap<String, String>>();
    json!(rows.map(Result::unwrap).collect::<Vec<_>>())
}

#[test]
fn the_terminal_draws_bars_to_scale() {
    let desk = Desk::seeded(Vendor::Zendesk, 300);
    let (drawn, workload) = (call(&desk, &["agent_workload"]).0, ask(&desk, "agent_workload"));
    let most = workload["agents"][0]["open"].as_u64().unwrap();
    for agent in list(&workload["agents"]) {
        let line = drawn.lines().find(|line| line.contains(text(&agent["agent"]))).unwrap();
        assert_eq!(
            line.matches('█').count() as u64,
            (agent["open"].as_u64().unwrap() * 24 * 8).div_ceil(most) / 8,
            "{drawn}"
        );
    }
    assert!(
        call(&desk, &["backlog_health"]).0.contains("████")
            && call(&desk, &["ticket_report"]).0.contains("████")
    );
}

#[test]
fn the_spreadsheet_has_the_figures_and_no_formula() {
    let desk = with_subject(Vendor::Zendesk, 100, "=HYPERLINK(\"x\", \"y\"), too");
    let (backlog, workload) = (ask(&desk, "backlog_health"), ask(&desk, "agent_workload"));
    let rows = table(&desk, &["backlog_health"]);
    assert_eq!(row(&rows, "value", "open")["count"], backlog["open"].to_string());
    assert_eq!(
        row(&rows, "value", "Repairs")["count"],
        row(&backlog["by_group"], "group", "Repairs")["count"].to_string()
    );
    assert_eq!(table(&desk, &["agent_workload"])[0]["open"], workload["agents"][0]["open"].to_string());
    row(&table(&desk, &["find_tickets", "limit=100"]), "subject", "'=HYPERLINK(\"x\", \"y\"), too");
    assert_eq!(row(&table(&desk, &["list_sla_policies"]), "minutes", "480")["policy"], "Standard");
    assert!(call(&desk, &["ticket_report", "by=agent", "limit=1", "--csv"]).1.contains("omitted"));
}

#[test]
fn a_report_longer_than_one_result_is_whole_in_a_spreadsheet() {
    let desk = Desk::seeded(Vendor::Zendesk, 2000);
    let arguments = json!({"since": "390d", "by": "day"});
    assert!(desk.connect().call("ticket_report", arguments)["next_cursor"].is_string());
    let rows = table(&desk, &["ticket_report", "since=390d", "by=day"]);
    assert_eq!(list(&rows).len(), 391);
    assert_eq!(
        list(&rows).iter().map(|row| text(&row["created"]).parse::<u64>().unwrap()).sum::<u64>(),
        2000
    );
}

#[test]
fn the_file_is_the_app_with_the_result_in_it() {
    let desk = with_subject(Vendor::Zammad, 100, MARKUP);
    let mut client = desk.connect();
    let tools = client.request("tools/list", json!({}))["result"]["tools"].clone();
    assert_eq!(list(&tools).iter().filter(|tool| tool.get("_meta").is_some()).count(), 3);
    let uri = &row(&tools, "name", "backlog_health")["_meta"]["ui"]["resourceUri"];
    row(&client.request("resources/list", json!({}))["result"]["resources"], "uri", uri.clone());
    let app = &client.request("resources/read", json!({"uri": uri}))["result"]["contents"][0];
    assert_eq!(app["mimeType"], "text/html;profile=mcp-app");

    let (result, _) = call(&desk, &["backlog_health", "--json", "--html", "page.html"]);
    let page = std::fs::read_to_string(desk.home.path().join("page.html")).unwrap();
    let (head, tail) = text(&app["text"]).split_once(">null<").unwrap();
    let data = page.strip_prefix(&format!("{head}>")).unwrap().strip_suffix(&format!("<{tail}")).unwrap();
    assert!(!data.contains('<'));
    assert_eq!(
        serde_json::from_str::<Value>(data).unwrap(),
        serde_json::from_str::<Value>(&result).unwrap()["structuredContent"]
    );

    assert!(call(&desk, &["whoami", "--html", "page.html"]).1.contains("backlog_health"));
    assert!(
        call(&desk, &["agent_workload", "--html", "missing/page.html"])
            .1
            .contains("Cannot write missing/page.html")
    );
}

#[test]
fn customers_are_hidden_in_the_page_and_in_rising_words() {
    let desk = varied(Vendor::Zendesk, 300, |options| {
        let today = simulator::time::shift(simulator::time::now(), -3600);
        let others: Vec<_> =
            options.world.people.iter().filter(|person| !person.is_staff()).map(|person| person.id).collect();
        let named = |ticket: &mut simulator::world::Ticket, requester| {
            (ticket.subject, ticket.requester) =
                ("Imogen Hartley wants a refund, imogen@example.org".into(), requester);
        };
        let stalled = options.world.open_tickets().min_by_key(|ticket| ticket.updated_at).unwrap().number;
        named(options.world.ticket_mut(stalled).unwrap(), sample::CUSTOMER);
        for place in 0..60 {
            let mut ticket = options.world.ticket(sample::UNOWNED).unwrap().clone();
            named(&mut ticket, if place == 0 { sample::CUSTOMER } else { others[place % 9] });
            ticket.created_at = today;
            options.world.insert_ticket(ticket);
        }
    });
    let desk = desk.redacting();
    for tool in ["backlog_health", "ticket_report"] {
        let (shown, _) = call(&desk, &[tool, "--html", "page.html"]);
        let page = std::fs::read_to_string(desk.home.path().join("page.html")).unwrap();
        assert!(page.contains("] wants a refund"), "{shown}");
        assert!(
            [shown, page]
                .iter()
                .all(|output| !output.to_lowercase().contains("imogen") && !output.contains("Hartley"))
        );
    }
}
