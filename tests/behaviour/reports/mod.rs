//! Reports and admin tools. Every figure is worked out again here, from the simulator's world.

mod accounts;
mod admin;
mod backlog;
mod browser;
mod limits;
mod pictures;
mod reassigning;
mod tickets;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use simulator::world::{Id, Ticket};
use simulator::{Options, Vendor, World};

use crate::harness::Desk;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("no text: {value}"))
}

fn second(time: &Value) -> i64 {
    text(time).parse::<jiff::Timestamp>().unwrap().as_second()
}

/// The row whose `key` is `wanted`.
#[track_caller]
fn row<'a>(rows: &'a Value, key: &str, wanted: impl Into<Value>) -> &'a Value {
    let wanted = wanted.into();
    list(rows).iter().find(|row| row[key] == wanted).unwrap_or_else(|| panic!("no {key} {wanted} in {rows}"))
}

fn tally<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, u64> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

fn name_of(world: &World, person: Option<Id>) -> String {
    person.map_or("none".into(), |id| world.people.get(id).unwrap().name())
}

fn group_of(world: &World, ticket: &Ticket) -> String {
    ticket.group.map_or("none".into(), |id| world.groups.get(id).unwrap().name.to_string())
}

/// The world's name for a priority that a vendor calls "2 normal" or "Medium".
fn plain_priority(name: &str) -> String {
    name.trim_start_matches(|letter: char| !letter.is_alphabetic()).to_lowercase().replace("medium", "normal")
}

fn varied(vendor: Vendor, tickets: usize, vary: impl FnOnce(&mut Options)) -> Desk {
    let mut options = Options::new(vendor, World::seeded(1, tickets, simulator::time::now()));
    vary(&mut options);
    Desk::start(options)
}

fn ask(desk: &Desk, tool: &str) -> Value {
    desk.connect().call(tool, json!({}))
}
