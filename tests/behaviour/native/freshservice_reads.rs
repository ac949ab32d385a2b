//! Freshservice's conventions for reading: queries, `pagination`, workspaces, snippets.

use serde_json::{Value, json};
use simulator::freshservice::{Entity, Workspaces, wire_id};
use simulator::world::Article;
use simulator::{Options, Vendor, World, sample};

use super::{assert_has, last_to, pages};
use crate::harness::Desk;

fn desk_with(change: impl FnOnce(&mut simulator::freshservice::Options)) -> Desk {
    let mut options = Options::new(Vendor::Freshservice, World::sample(simulator::time::now()));
    change(&mut options.freshservice);
    Desk::start(options)
}

#[test]
fn a_query_is_quoted_once_encoded_and_checked_before_it_is_sent() {
    let desk = Desk::sample(Vendor::Freshservice);
    let mut client = desk.connect();
    for query in ["status:2", " \"status:2\" "] {
        client.call("filter_tickets", json!({"query": query}));
        assert_has(&last_to(&desk, "/tickets/filter").query, &["query=%22status%3A2%22"]);
    }
    client.call("filter_agents", json!({"query": "job_title:'R&D Lead'"}));
    assert!(desk.sim.requests().iter().any(|sent| sent.query.contains("R%26D%20Lead")));
    assert_has(
        client.error("filter_tickets", json!({"query": format!("tag:'{}'", "a".repeat(505))})),
        &["512"],
    );
    assert_has(
        client.error("get_changes", json!({"view": "my_open", "query": "status:1"})),
        &["cannot combine"],
    );
    assert!(desk.sim.requests().iter().all(|sent| !sent.path.ends_with("/changes")));
    assert_has(client.error("filter_tickets", json!({"query": "colour:2"})), &["colour"]);
    assert_has(client.error("get_asset", json!({"display_id": 9999})), &["display_id"]);
}

#[test]
fn a_record_keeps_its_shape_and_nulls_but_no_signed_link() {
    let desk = Desk::sample(Vendor::Freshservice);
    let mut client = desk.connect();
    let ticket = client.call("get_ticket_by_id", json!({"ticket_id": sample::UNOWNED}))["ticket"].take();
    assert_eq!((ticket.get("responder_id"), &ticket["attachments"]), (Some(&Value::Null), &json!([])));
    let ticket =
        client.call("get_ticket_by_id", json!({"ticket_id": sample::WITH_ATTACHMENTS}))["ticket"].take();
    assert_eq!(ticket["attachments"][0]["attachment_url"], "[withheld]");
}

#[test]
fn pagination_and_cursors_reach_every_match_once() {
    let desk = Desk::seeded(Vendor::Freshservice, 130);
    let mut client = desk.connect();
    for (tool, mut arguments) in [
        ("filter_tickets", json!({"query": "created_at:>'2000-01-01'"})),
        ("get_tickets", json!({"updated_since": "2000-01-01", "per_page": 100})),
    ] {
        let (mut ids, mut page) = (Vec::new(), json!(1));
        while !page.is_null() {
            arguments["page"] = page.take();
            for part in pages(&mut client, tool, arguments.clone()) {
                ids.extend(
                    part["tickets"].as_array().into_iter().flatten().map(|ticket| ticket["id"].as_u64()),
                );
                page = part.get("pagination").map_or(page, |pagination| pagination["next_page"].clone());
            }
        }
        let read = ids.len();
        ids.sort_unstable();
        ids.dedup();
        assert_eq!((read, ids.len()), (130, 130), "{tool}");
    }
    assert_has(client.call("get_tickets", json!({}))["partial"].as_str().unwrap(), &["30 days"]);
    let beyond = client.call("filter_tickets", json!({"query": "status:2", "page": 400}));
    assert!(beyond["partial"].is_string() && beyond.get("total").is_none(), "{beyond}");
}

#[test]
fn a_long_history_goes_on_by_cursor_and_conversations_are_oldest_first() {
    let desk = Desk::seeded(Vendor::Freshservice, 30);
    let (mut client, ticket) = (desk.connect(), json!({"ticket_id": sample::LONG_THREAD}));
    let history = pages(&mut client, "list_ticket_activities", ticket.clone());
    assert!(history.iter().map(|page| page["activities"].as_array().unwrap().len()).sum::<usize>() >= 130);
    let messages = client.call("list_all_ticket_conversation", ticket)["conversations"].take();
    assert!(messages.as_array().unwrap().is_sorted_by_key(|message| message["created_at"].as_str()));
}

#[test]
fn a_list_covers_every_workspace_or_says_which() {
    let desk = desk_with(|options| options.workspaces = Workspaces::Two);
    let everything = json!({"query": "created_at:>'2000-01-01'"});
    let mut client = desk.connect();
    let all = client.call("filter_tickets", everything.clone());
    assert!(
        all["total"] == sample::TICKETS && all["workspace"].as_str().unwrap().starts_with("all"),
        "{all}"
    );
    assert_has(client.call("get_all_agent_groups", json!({}))["workspace"].as_str().unwrap(), &["only"]);
    let desk = desk.with("FRESHSERVICE_WORKSPACE_ID", "3");
    let mut client = desk.connect();
    let third = client.call("filter_tickets", everything.clone())["total"].as_u64().unwrap();
    let second = client.call("filter_tickets", json!({"query": everything["query"], "workspace_id": 2}));
    assert!(third > 0 && second["total"] == sample::TICKETS as u64 - third);
}

#[test]
fn article_lists_give_snippets_and_a_long_article_comes_in_pages() {
    let desk = Desk::sample(Vendor::Freshservice);
    let html = format!("<p>{}</p>", "Flush the boiler. ".repeat(3000));
    let article = Article { title: "Boiler".into(), html: html.as_str().into(), ..Article::default() };
    let ids: Vec<_> = (0..30).map(|_| desk.sim.world_mut().articles.add(article.clone())).collect();
    let mut client = desk.connect();
    let found = client.call("search_solution_articles", json!({"search_term": "flush boiler"}));
    assert!(
        found.get("next_cursor").is_none() && found["articles"][29]["snippet"].as_str().unwrap().len() < 320
    );
    let parts =
        pages(&mut client, "get_solution_article", json!({"article_id": wire_id(Entity::Article, ids[0])}));
    assert_eq!(
        parts.iter().filter_map(|part| part["article"]["description"].as_str()).collect::<String>(),
        html
    );
}

#[test]
fn assets_are_read_on_an_account_with_the_newer_api() {
    let desk = desk_with(|options| options.itam_assets = true);
    let mut client = desk.connect();
    assert!(client.call("get_assets", json!({}))["assets"][0].is_object());
    assert_eq!(client.call("get_asset", json!({"display_id": 11}))["asset"]["display_id"], 11);
    assert_has(client.error("get_assets", json!({"filter": "user_id:1"})), &["newer asset API", "`filter`"]);
    assert_has(client.error("delete_asset", json!({"display_id": 11})), &["newer asset API"]);
}

#[test]
fn redaction_knows_the_people_of_a_ticket_whose_messages_are_read() {
    let desk =
        Desk::sample(Vendor::Freshservice).with("HELPDESK_REDACT", "").with("HELPDESK_REDACT_MODEL", "none");
    let arguments =
        json!({"operation": "list_all_ticket_conversation", "arguments": {"ticket_id": sample::MAIL_THREAD}});
    let text = json!(pages(&mut desk.connect(), "run_read", arguments)).to_string();
    assert!(
        text.contains("[PERSON_NAME_")
            && !text.to_lowercase().contains("imogen")
            && !text.contains("Hartley")
    );
}

#[test]
fn codes_come_with_their_labels() {
    let desk = Desk::sample(Vendor::Freshservice).with("HELPDESK_REDACT", "customers");
    let desk = desk.with("HELPDESK_REDACT_MODEL", "none");
    let mut client = desk.connect();
    let change = client.call("get_change_by_id", json!({"change_id": 1}));
    assert_eq!(change["change"]["status"], 3);
    let labels = json!({
        "approval_status 0": "Requested", "change_type 2": "Standard", "impact 1": "Low",
        "priority 3": "High", "risk 2": "Medium", "status 3": "Awaiting Approval",
    });
    assert_eq!(change["labels"], labels);
    assert_eq!(client.call("get_changes", json!({}))["labels"]["status 2"], "Planning");
    assert_eq!(client.call("get_problems", json!({}))["labels"]["status 2"], "Change Requested");
    assert!(client.call("get_assets", json!({})).get("labels").is_none());
}

#[test]
fn approvals_are_listed_across_tickets() {
    let desk = Desk::sample(Vendor::Freshservice);
    let mut client = desk.connect();
    let approver =
        simulator::freshservice::wire_id(simulator::freshservice::Entity::Person, sample::REPAIRS_AGENT);
    for ticket in [sample::ORDINARY, sample::CHAT] {
        let group =
            json!({"ticket_id": ticket, "name": "Leads", "approval_type": 1, "approver_ids": [approver]});
        client.apply("create_ticket_approval_group", group);
    }
    let waiting = client.call("list_all_approvals", json!({"parent": "ticket", "approver_id": "Okafor"}));
    let rows = waiting["approvals"].as_array().unwrap();
    let mut tickets: Vec<u64> = rows.iter().map(|row| row["parent_id"].as_u64().unwrap()).collect();
    tickets.retain(|ticket| [sample::ORDINARY, sample::CHAT].contains(ticket));
    assert!(
        tickets.len() == 2 && rows.iter().all(|row| row["approver_name"] == "Daniel Okafor"),
        "{waiting}"
    );
    assert_eq!(waiting["pagination"]["has_more"], false);
}
