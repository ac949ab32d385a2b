use serde_json::{Value, json};
use simulator::{Fault, FaultKind, Vendor, sample};

use super::parties::{Proxy, Remote};
use super::{BEARER_TOKEN, Place, Team, until};
use crate::harness::Desk;

#[tokio::test]
async fn probes_need_no_token_and_metrics_do_once_others_can_reach_them() {
    let place =
        Place::with_token(Desk::sample(Vendor::Zammad).with("HELPDESK_PUBLIC_URL", "mcp.example.com")).await;
    let (closed, open) =
        (place.start(), place.start_with(&[("HELPDESK_METRICS_TOKEN", &"m".repeat(32))]).unwrap());
    for (path, status) in [("/healthz", 200), ("/readyz", 200), ("/metrics", 403)] {
        for server in [&closed, &open] {
            let probe = Proxy::to([server]).get(path).header("host", "replica.internal");
            assert_eq!(probe.send().await.unwrap().status(), status, "{path}");
        }
    }
    let proxy = Proxy::to([&open]);
    let client = Remote::new(&proxy, BEARER_TOKEN);
    client.call("get_ticket", json!({"ticket": sample::ORDINARY})).await;
    client.tool("made_up", json!({})).send().await.unwrap();
    let metrics =
        proxy.get("/metrics").bearer_auth("m".repeat(32)).send().await.unwrap().text().await.unwrap();
    assert!(
        metrics.contains("helpdesk_tool_call_seconds_count{tool=\"get_ticket\",outcome=\"ok\"} 1"),
        "{metrics}"
    );
    assert!(
        metrics.contains("helpdesk_http_requests_total{route=\"/metrics\",status=\"403\"} 1"),
        "{metrics}"
    );
    assert!(!metrics.contains("made_up"));
}

#[tokio::test]
async fn a_caller_past_a_limit_is_refused_and_others_are_not() {
    let team = Team::start(Desk::sample(Vendor::Freshservice).with("HELPDESK_RATE_LIMIT", "1"), 1).await;
    let (hasty, other) = (team.client_of(sample::AGENT).await, team.client_of(sample::ME).await);
    let large = hasty.tool("find_tickets", json!({"query": "x".repeat(4 << 20)})).send().await.unwrap();
    assert_eq!(large.status(), 413);
    let refused = hasty.tool("whoami", json!({})).send().await.unwrap();
    assert_eq!(refused.status(), 429);
    assert!(refused.headers().contains_key("retry-after"));
    assert_eq!(other.status().await, 200);
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_shutdown_finishes_a_write_and_leaves_a_trail_but_no_personal_data_in_the_log() {
    let mut team = Team::start(Desk::sample(Vendor::Zammad).with("HELPDESK_LOG", "trace"), 1).await;
    let tokens = team.app.sign_in(team.sim(), sample::AGENT).await;
    let client = team.client(&tokens.access_token);
    client.call("get_ticket", json!({"ticket": sample::MAIL_THREAD})).await;
    let note = client
        .previewed("add_internal_note", json!({"ticket": sample::ORDINARY, "text": "Last words"}))
        .await;
    team.sim().inject(Fault::new(FaultKind::Slow(1500)).on_writes());
    let write = tokio::spawn(async move { client.call("add_internal_note", note).await });
    until(|| team.place.messages_with(sample::ORDINARY, "Last words") == 1).await;
    let server = team.servers.remove(0);
    let log = tokio::task::spawn_blocking(|| server.stop()).await.unwrap();
    assert_eq!(write.await.unwrap()["applied"], true);

    let desk_token = team.sim().world().access.grants.keys().next().unwrap().clone();
    for line in &log {
        assert!(serde_json::from_str::<Value>(line).is_ok(), "{line}");
        for private in ["Ferreira", "Imogen", "Last words", "@", &tokens.access_token, &desk_token] {
            assert!(!line.contains(private), "{line}");
        }
    }
    let trail = team.place.desk.journal().into_iter().map(|entry| {
        assert_eq!(entry["account"], "Tomás Ferreira");
        format!("{} {}", entry["ticket"].as_str().unwrap(), entry["outcome"].as_str().unwrap())
    });
    assert_eq!(
        trail.collect::<Vec<_>>(),
        [" signed in", "1007 read", "1012 previewed", "1012 sending", "1012 applied"]
    );
}
