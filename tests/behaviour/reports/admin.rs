//! What admins read: rules, SLAs, security, the audit log, a leaver.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use simulator::time::{self, DAY};
use simulator::world::{Action, Condition, Rule, RuleKind};
use simulator::zendesk::Plan;
use simulator::{Fault, FaultKind, Vendor, sample};

use super::reassigning::queue;
use super::{ask, list, row, text, varied};
use crate::harness::{Desk, assert_has, numbers};

on_every_vendor!(
    policies_give_their_targets,
    security_gives_what_the_vendor_has,
    a_leavers_whole_load_is_listed,
    a_leavers_own_requests_are_listed_and_each_step_names_a_tool_that_is_allowed,
);

const WITH_RULES: [Vendor; 2] = [Vendor::Zendesk, Vendor::Zammad];

fn titles(rules: &Value) -> BTreeSet<&str> {
    list(rules).iter().map(|rule| text(&rule["title"])).collect()
}

#[test]
fn the_audit_counts_every_kind_and_finds_what_is_broken() {
    for vendor in WITH_RULES {
        let desk = Desk::sample(vendor);
        let (audit, world) = (ask(&desk, "audit_business_rules"), desk.sim.world());
        let kinds = [RuleKind::Trigger, RuleKind::Automation, RuleKind::Macro, RuleKind::View];
        assert_eq!((list(&audit["kinds"]).len(), audit.get("partial")), (4, None));
        for (shown, kind) in list(&audit["kinds"]).iter().zip(kinds) {
            let count =
                |has: &dyn Fn(&Rule) -> bool| json!(world.rules_of(kind).filter(|rule| has(rule)).count());
            assert_eq!(shown["total"], count(&|_| true));
            assert_eq!(shown["inactive"], count(&|rule| rule.inactive));
            assert_eq!(shown["stale"], count(&|rule| rule.updated_at < time::shift(time::now(), -180 * DAY)));
            let has_twin = |rule: &Rule| {
                world.rules_of(kind).any(|other| other.id != rule.id && other.title == rule.title)
            };
            assert_eq!(shown["duplicate_titles"], count(&has_twin));
            if vendor == Vendor::Zendesk && kind != RuleKind::View {
                assert_eq!(shown["unused_30d"], count(&|rule| !rule.inactive && rule.usage_30d == 0));
            } else {
                assert_eq!(
                    (shown.get("unused_30d"), &shown["usage_unknown"]),
                    (None, &count(&|rule| !rule.inactive))
                );
            }
        }
        let broken = [
            ("Route grinder faults", "Greta Novak is deactivated"),
            ("Greta's queue", "Greta Novak is deactivated"),
            ("Route installations", "deleted or inactive"),
            ("Flag trade show leads", "no longer exists"),
        ];
        for (title, fault) in broken {
            assert!(text(&row(&audit["rules"], "title", title)["findings"][0]).ends_with(fault), "{title}");
        }
        assert_eq!(list(&audit["kinds"]).iter().map(|kind| kind["broken"].as_u64().unwrap()).sum::<u64>(), 4);
    }
}

#[test]
fn mentions_tell_what_would_break() {
    for vendor in WITH_RULES {
        let desk = Desk::sample(vendor);
        let mut client = desk.connect();
        let mut naming = |typed: &str| client.call("audit_business_rules", json!({"mentions": typed}));
        assert_eq!(titles(&naming("greta")["rules"]), ["Greta's queue", "Route grinder faults"].into());
        assert_eq!(
            titles(&naming("REPAIRS")["rules"]),
            ["Escalate to an engineer", "Open repairs", "Raise leaks"].into()
        );
        assert_eq!(titles(&naming("field: cause")["rules"]), ["Send descaling guide"].into());
        assert_eq!(list(&naming("Leak")["rules"]).len(), 2);
        assert!(text(&naming("Repiars")["check_the_name"]).contains("Repairs"));
        assert_eq!(naming("billing").get("check_the_name"), None);

        let few = client
            .call("audit_business_rules", json!({"kind": "Automations", "stale_days": 0, "max_per_kind": 1}));
        assert_eq!(
            (list(&few["kinds"]).len(), &few["kinds"][0]["stale"], list(&few["rules"]).len()),
            (1, &json!(2), 1)
        );
        assert!(text(&few["kinds"][0]["omitted"]).starts_with("1 more"));
        assert!(client.error("audit_business_rules", json!({"kind": "webhooks"})).contains("triggers"));
    }
}

#[test]
fn a_dropdowns_tag_counts_as_its_field_and_only_a_vanished_person_is_broken() {
    let desk = varied(Vendor::Zendesk, 0, |options| {
        let rule = |title: &str| Rule {
            title: title.into(),
            updated_at: time::now(),
            usage_30d: 1,
            ..Rule::default()
        };
        options.world.rules.add(Rule { conditions: vec![Condition::Tag("wear".into())], ..rule("By tag") });
        options.world.rules.add(Rule { actions: vec![Action::Assignee(9999)], ..rule("Vanished") });
        options
            .world
            .rules
            .add(Rule { conditions: vec![Condition::Assignee(sample::CUSTOMER)], ..rule("Customer") });
    });
    assert!(
        titles(&desk.connect().call("audit_business_rules", json!({"mentions": "cause"}))["rules"])
            .contains("By tag")
    );
    let audit = ask(&desk, "audit_business_rules");
    assert!(text(&row(&audit["rules"], "title", "Vanished")["findings"][0]).ends_with("no longer exists"));
    assert!(!titles(&audit["rules"]).contains("Customer"));
}

fn policies_give_their_targets(vendor: Vendor) {
    let desk = Desk::sample(vendor);
    let answer = ask(&desk, "list_sla_policies");
    assert_eq!(answer["total"], 2);
    for policy in desk.sim.world().sla_policies.iter() {
        let targets = list(&row(&answer["policies"], "policy", &*policy.title)["targets"]);
        let minutes: BTreeSet<i64> =
            targets.iter().map(|target| target["minutes"].as_i64().unwrap()).collect();
        assert_eq!(minutes, [policy.first_reply_minutes, policy.solve_minutes].into());
    }
}

fn security_gives_what_the_vendor_has(vendor: Vendor) {
    let desk = Desk::sample(vendor);
    let answer = ask(&desk, "security_overview");
    assert_eq!(answer["admins"]["total"], 2);
    assert_eq!(row(&answer["admins"]["people"], "name", "Henrik Solberg")["days_ago"], 130);
    let owners: Vec<&str> =
        list(&answer["tokens"]["unused"]).iter().map(|token| text(&token["owner"])).collect();
    match vendor {
        Vendor::Zendesk => {
            assert_eq!(
                (&answer["tokens"]["total"], owners),
                (&json!(4), vec!["Maya Lindqvist", "Henrik Solberg"])
            );
            assert_eq!(row(&answer["apps"]["installed"], "app", "Survey pop-up")["enabled"], false);
            let stricter = desk.connect().call("security_overview", json!({"unused_token_days": 180}));
            assert_eq!(stricter["tokens"]["unused_count"], 1);
        }
        Vendor::Zammad => {
            assert!(owners == ["Maya Lindqvist"] && text(&answer["tokens"]["partial"]).contains("own tokens"))
        }
        Vendor::Freshservice => assert!(answer["tokens"]["unavailable"].is_string()),
    }
    assert_eq!(answer["apps"]["unavailable"].is_string(), vendor != Vendor::Zendesk);
}

#[test]
fn the_audit_log_is_filtered_and_says_what_it_left_out() {
    let desk = Desk::sample(Vendor::Zendesk);
    let mut client = desk.connect();
    let mut changes = |arguments| client.call("recent_admin_changes", arguments);
    let week = changes(json!({}));
    let actions: Vec<&str> = list(&week["changes"]).iter().map(|change| text(&change["action"])).collect();
    assert_eq!(actions, ["login", "create", "update", "destroy"]);
    assert!(!week.to_string().contains("192.0.2"));
    assert_eq!(
        changes(json!({"days": 60, "action": "Update", "source_type": "user"}))["changes"][0]["source"],
        "Greta Novak"
    );
    let newest = changes(json!({"max_items": 2}));
    assert!(
        list(&newest["changes"]).len() == 2 && newest.get("total").is_none() && newest["partial"].is_string()
    );
    assert!(
        Desk::sample(Vendor::Zammad).connect().error("recent_admin_changes", json!({})).contains("Zammad")
    );
    assert!(
        Desk::sample(Vendor::Freshservice)
            .connect()
            .error("audit_business_rules", json!({}))
            .contains("Freshservice")
    );
}

#[test]
fn a_small_plan_says_what_it_lacks() {
    for is_404 in [false, true] {
        let desk = varied(Vendor::Zendesk, 0, |options| {
            (options.zendesk.plan, options.zendesk.missing_feature_is_404) = (Plan::Team, is_404)
        });
        assert!(text(&ask(&desk, "list_sla_policies")["unavailable"]).contains("plan"));
        assert!(text(&ask(&desk, "recent_admin_changes")["unavailable"]).contains("Enterprise"));
        assert!(!ask(&desk, "audit_business_rules").to_string().contains("unused"));
    }
    let desk = varied(Vendor::Freshservice, 0, |options| {
        options.freshservice.missing_modules = vec!["sla_policies".into()]
    });
    assert!(ask(&desk, "list_sla_policies")["unavailable"].is_string());
}

#[test]
fn an_agent_is_told_which_sections_need_an_admin() {
    let zendesk = Desk::sample(Vendor::Zendesk).signed_in_as(sample::AGENT);
    let security = ask(&zendesk, "security_overview");
    assert!(security["admins"]["total"] == 2 && text(&security["tokens"]["unavailable"]).contains("admin"));

    let zammad = Desk::sample(Vendor::Zammad).signed_in_as(sample::AGENT);
    let audit = ask(&zammad, "audit_business_rules");
    assert!(text(&row(&audit["kinds"], "kind", "triggers")["unavailable"]).contains("admin.trigger"));
    assert!(
        row(&audit["kinds"], "kind", "macros")["total"].is_number()
            && text(&audit["partial"]).contains("no admin")
    );
    assert!(text(&ask(&zammad, "backlog_health")["partial"]).contains("Billing"));
    assert!(ask(&zammad, "agent_workload").get("none_open").is_none());
}

fn a_leavers_whole_load_is_listed(vendor: Vendor) {
    let desk = Desk::seeded(vendor, 1500);
    let mut client = desk.connect();
    let report = client.call("offboarding_report", json!({"user": "okafor"}));
    let numbers = list(&report["unclosed"]["all"]).iter().flat_map(|pile| list(&pile["numbers"]));
    let numbers: BTreeSet<u64> = numbers.map(|number| number.as_u64().unwrap()).collect();
    assert_eq!(numbers, queue(&desk, sample::REPAIRS_AGENT));
    assert_eq!(report["unclosed"]["total"], numbers.len());
    assert_eq!((&report["user"]["groups"], &report["user"]["role"]), (&json!(["Repairs"]), &json!("agent")));
    assert!(text(&report["user"]["last_sign_in"]).starts_with("20"));
    if vendor == Vendor::Freshservice {
        assert!(report["assets"]["total"] == 1 && report["rules"]["unavailable"].is_string());
    } else {
        assert_eq!(titles(&report["rules"]["naming_them"]), ["Escalate to an engineer"].into());
    }
    let place = |word: &str| {
        list(&report["steps"]).iter().position(|step| text(&step["do"]).starts_with(word)).unwrap()
    };
    assert!(place("Reassign") < place("Downgrade") && place("Downgrade") < place("Suspend"));

    let path = if vendor == Vendor::Freshservice { "assets" } else { "triggers" };
    desk.sim.inject(Fault::new(FaultKind::ErrorPage(501)).on("GET", path).always());
    let damaged = client.call("offboarding_report", json!({"user": "okafor"}));
    assert!(damaged["unclosed"]["total"] == numbers.len() && damaged.to_string().contains("501"));
}

fn a_leavers_own_requests_are_listed_and_each_step_names_a_tool_that_is_allowed(vendor: Vendor) {
    let desk = Desk::sample(vendor).with("HELPDESK_ALLOW", "");
    let mut client = desk.connect();
    let report = client.call("offboarding_report", json!({"user": "Imogen Hartley"}));
    let mut requested = numbers(&report["requested"]["tickets"]);
    requested.sort();
    assert_eq!(requested, [sample::MAIL_THREAD, sample::PENDING]);
    assert_has(&report["steps"][0]["do"], &["they requested"]);
    let steps = client.call("offboarding_report", json!({"user": "okafor"}))["steps"].to_string();
    assert!(steps.contains("update_tickets") && !steps.contains("set_user_status"), "{steps}");
}
