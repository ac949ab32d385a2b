use jiff::{SignedDuration, Timestamp};
use store::{ChangeRecord, Confirmation, Entry, JournalFilter};

use crate::Place;

fn change(id: &str, age_in_days: i64) -> ChangeRecord {
    ChangeRecord {
        id: id.into(),
        caller: "ana".into(),
        desk: "https://desk.example".into(),
        at: Timestamp::now() - SignedDuration::from_hours(24 * age_in_days),
        tool: "update_ticket".into(),
        effects: "internal".into(),
        outcome: "sending".into(),
        undo: "[]".into(),
    }
}

fn entry(ticket: usize, age_in_days: i64) -> Entry {
    let at = Timestamp::now() - SignedDuration::from_hours(24 * age_in_days);
    Entry { at, caller: "ana".into(), ticket: ticket.to_string(), ..Entry::default() }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_code_is_spent_once_across_stores_and_is_its_callers_alone() {
    let place = Place::new().await;
    let store = place.open();
    let issued = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    let confirmation =
        Confirmation { request: "r".into(), basis: "b".into(), tickets: vec![4, 9], issued, spent_on: None };
    store.issue("ana", "code", &confirmation).await.unwrap();
    assert_eq!(store.confirmation("ana", "code").await.unwrap(), Some(confirmation));
    assert_eq!(store.confirmation("ben", "code").await.unwrap(), None);

    let tries = (0..5).map(|n| {
        let store = place.open();
        tokio::spawn(async move {
            store.begin_change(Some("code"), &change(&format!("c{n}"), 0), &[entry(4, 0)]).await
        })
    });
    let won = futures::future::join_all(tries).await.into_iter().map(|won| won.unwrap().unwrap());
    assert_eq!(won.filter(|won| *won).count(), 1);
    let changes = store.changes("ana", "https://desk.example", None, 10).await.unwrap();
    assert_eq!(changes.len(), 1);
    assert_eq!(
        store.confirmation("ana", "code").await.unwrap().unwrap().spent_on.as_ref(),
        Some(&changes[0].id)
    );
    assert_eq!(store.journal(&JournalFilter { limit: 10, ..Default::default() }).await.unwrap().len(), 1);
    assert!(store.changes("ben", "https://desk.example", Some(&changes[0].id), 1).await.unwrap().is_empty());
}

#[tokio::test]
async fn old_values_and_old_entries_expire() {
    let place = Place::new().await;
    let store = place.open();
    store.begin_change(None, &change("old", 31), &[entry(1, 91)]).await.unwrap();
    store.begin_change(None, &change("new", 29), &[]).await.unwrap();
    (2..252).for_each(|ticket| store.note(entry(ticket, 0)));
    store.flush().await;

    let kept = store.changes("ana", "https://desk.example", None, 10).await.unwrap();
    assert_eq!(kept.iter().map(|change| change.id.as_str()).collect::<Vec<_>>(), ["new"]);
    let all = JournalFilter { limit: 1000, ..Default::default() };
    assert_eq!(store.journal(&all).await.unwrap().len(), 250);
    assert_eq!(store.journal(&JournalFilter { ticket: Some("7".into()), ..all }).await.unwrap().len(), 1);
}
