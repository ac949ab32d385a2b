use std::collections::BTreeSet;
use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use simulator::sample::*;
use simulator::time::{self, DAY, HOUR};
use simulator::world::{Category, Priority, Ticket};
use simulator::zendesk::{Kind, wire_id};

use super::{Desk, Reply, send, user};

type Selects<'a> = &'a dyn Fn(&Ticket) -> bool;

async fn ask(desk: &Desk, path: &str, query: &str) -> Reply {
    send(desk.request(Method::GET, path).query(&[("query", query)])).await
}

async fn found(desk: &Desk, query: &str) -> BTreeSet<u64> {
    ask(desk, "search", &format!("type:ticket {query}")).await.ids("results").into_iter().collect()
}

#[tokio::test]
async fn search_stops_at_a_thousand_and_the_export_does_not() {
    let desk = Desk::seeded(1028);
    let tenth = ask(&desk, "search?page=10", "type:ticket").await;
    assert_eq!(tenth.body["count"], 1028);
    assert_eq!(desk.get(tenth.body["next_page"].as_str().unwrap()).await.status, 422);
    assert_eq!(ask(&desk, "search?page[size]=10", "type:ticket").await.status, 400);
    assert_eq!(ask(&desk, "search/count", "type:ticket").await.body, json!({"count": 1028}));

    assert_eq!(ask(&desk, "search/export", "status>=new").await.status, 400);
    let all =
        desk.walk("search/export?query=status>=new&filter[type]=ticket&page[size]=400", "results").await;
    assert_eq!((all.len(), BTreeSet::from_iter(&all).len()), (1028, 1028));
    let world = desk.sim.world();
    assert!(all.iter().rev().is_sorted_by_key(|number| world.ticket(*number).unwrap().created_at));
}

#[tokio::test]
async fn keywords_select_what_the_world_says() {
    let desk = Desk::sample();
    let world = desk.sim.world().clone();
    let created = world.ticket(MAIL_THREAD).unwrap().created_at;
    let (day, midnight) = (created.strftime("%F"), created.as_second() / DAY * DAY);
    let recently = time::shift(time::now(), -20 * HOUR);
    let cases: [(String, Selects); 13] = [
        ("status<solved".into(), &|ticket| world.is_open(ticket)),
        ("status:new status:pending".into(), &|ticket| {
            [Category::New, Category::Pending].contains(&world.category(ticket))
        }),
        ("status>new status<pending".into(), &|ticket| world.category(ticket) == Category::Open),
        ("priority>=high -assignee:none".into(), &|ticket| {
            ticket.priority >= Some(Priority::High) && ticket.assignee.is_some()
        }),
        ("assignee:me".into(), &|ticket| ticket.assignee == Some(ME)),
        (format!("assignee:{} assignee:none", user(AGENT)), &|ticket| {
            ticket.assignee.is_none_or(|id| id == AGENT)
        }),
        ("group:Billing".into(), &|ticket| ticket.group == Some(BILLING)),
        ("requester:\"Imogen Hartley\"".into(), &|ticket| ticket.requester == CUSTOMER),
        (format!("organization:{}", wire_id(Kind::Organization, COMPANY)), &|ticket| {
            ticket.company == Some(COMPANY)
        }),
        (format!("created>={created}"), &|ticket| ticket.created_at >= created),
        (format!("created>{day}"), &|ticket| ticket.created_at.as_second() >= midnight + DAY),
        ("created>20hours".into(), &|ticket| ticket.created_at > recently),
        (format!("custom_field_{}:carrier", wire_id(Kind::Field, CAUSE_FIELD)), &|ticket| {
            ticket.field(CAUSE_FIELD) == Some(&json!("carrier"))
        }),
    ];
    for (query, test) in cases {
        let expected: BTreeSet<u64> =
            world.live_tickets().filter(|ticket| test(ticket)).map(|ticket| ticket.number).collect();
        assert!(!expected.is_empty() && expected.len() < TICKETS, "{query}");
        assert_eq!(found(&desk, &query).await, expected, "{query}");
    }
}

#[tokio::test]
async fn bare_words_match_prefixes_and_keyword_values_do_not() {
    let desk = Desk::sample();
    for (query, finds) in [
        ("PUDD counter", true),
        ("uddle", false),
        ("\"puddle under\"", true),
        ("\"under puddle\"", false),
        ("subject:count", false),
        ("subject:count*", true),
        ("puddle -counter", false),
        ("tags:leak tags:other", true),
        ("tags:\"leak other\"", false),
        ("status: new", false),
        ("id:1015", false),
        ("1015", true),
    ] {
        assert_eq!(found(&desk, query).await.contains(&UNOWNED), finds, "{query}");
    }
    assert_eq!(ask(&desk, "search", &"word ".repeat(65)).await.status, 422);
}

#[tokio::test]
async fn any_query_gets_an_answer() {
    let (desk, mut random) = (Desk::sample(), fastrand::Rng::with_seed(1));
    let pieces = [
        "\"",
        "-",
        ":",
        "<",
        ">=",
        "*",
        " ",
        "(",
        "é",
        "語",
        "created",
        "tags",
        "assignee",
        "custom_field_",
        "9999999999999999999",
        "years",
        "\\",
    ];
    for _ in 0..150 {
        let query: String = (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert!(matches!(ask(&desk, "search", &query).await.status, 200 | 400), "{query}");
    }
}

#[tokio::test]
async fn a_lagging_index_matches_the_old_ticket() {
    let desk = Desk::with(|options| options.index_lag = Duration::from_secs(600));
    desk.update(UNOWNED, json!({"assignee_id": user(ME)})).await;
    assert!(found(&desk, "assignee:none").await.contains(&UNOWNED));
    assert!(!found(&desk, "assignee:me").await.contains(&UNOWNED));
}

#[tokio::test]
async fn side_loads_are_nested_and_metrics_may_be_absent() {
    let desk = Desk::with(|options| options.unverified_side_loads = false);
    assert_eq!(ask(&desk, "search?include=users", "puddle").await.body.get("users"), None);
    let reply = ask(&desk, "search?include=tickets(users,slas,metric_sets)", "puddle").await;
    assert_eq!((reply.rows("users").len(), reply.body.get("metric_sets")), (1, None));
    let due = desk.sim.world().ticket(SLA_BREACHED).unwrap().sla.unwrap().first_reply_due;
    assert_eq!(reply.rows("results")[0]["slas"]["policy_metrics"][0]["breach_at"], json!(due));
}

#[tokio::test]
async fn pages_may_repeat_a_row() {
    let desk = Desk::with(|options| options.search_repeats_rows = true);
    let first = ask(&desk, "search?per_page=5", "type:ticket").await;
    assert_eq!(
        desk.get(first.body["next_page"].as_str().unwrap()).await.ids("results")[0],
        first.ids("results")[4]
    );
}

#[tokio::test]
async fn people_and_companies_are_found_as_each_endpoint_allows() {
    let desk = Desk::sample();
    let customer = desk.sim.world().people.get(CUSTOMER).unwrap().clone();
    for query in [
        "imog hart",
        &customer.email,
        &format!("email:{}", customer.email),
        &format!("phone:\"{}\"", customer.phone),
    ] {
        assert_eq!(ask(&desk, "users/search", query).await.ids("users"), [user(CUSTOMER)], "{query}");
    }
    assert_eq!(desk.get("organizations/search?name=bluefinch").await.body["count"], 0);
    assert_eq!(desk.get("organizations/search?name=bluefinch bakeries").await.body["count"], 1);
    assert_eq!(desk.get("organizations/autocomplete?name=bluef").await.body["count"], 1);
    assert_eq!(
        ask(&desk, "search", "type:organization bakeries").await.rows("results")[0]["result_type"],
        "organization"
    );
}

#[tokio::test]
async fn a_number_finds_its_ticket_and_whatever_has_come_to_mention_it() {
    let desk = Desk::with(|options| options.index_lag = Duration::ZERO);
    assert_eq!(found(&desk, &ORDINARY.to_string()).await, [ORDINARY].into());
    assert_eq!(found(&desk, "7654").await, [].into());
    desk.update(UNOWNED, json!({"comment": {"body": "See order 765432."}})).await;
    let new = json!({"ticket": {"subject": "Order 7654", "comment": {"body": "Late."}}});
    let created = desk.post("tickets", new).await.body["ticket"]["id"].as_u64().unwrap();
    assert_eq!(found(&desk, "7654").await, [UNOWNED, created].into());
    desk.sim.world_mut().tickets[0].subject = "SO-7654".into();
    assert_eq!(found(&desk, "7654").await, [simulator::world::FIRST_NUMBER, UNOWNED, created].into());
}
