//! Holds what was reported and journalled against what the desk shows.

use std::collections::BTreeMap;

use serde_json::Value;
use simulator::World;
use simulator::sample::{AGENT, ME};
use simulator::world::{Event, Number, Priority, Setting};

use super::server::log_file;
use crate::harness::Desk;
use crate::privacy::marked::leak_in;

/// The tag that a colleague adds.
pub const THEIR_TAG: &str = "theirs";

/// What one call was to do to one ticket.
#[derive(Debug)]
pub struct Write {
    pub tool: &'static str,
    /// 0 for a new one.
    pub ticket: Number,
    pub parts: Vec<Part>,
    pub claim: Claim,
}

#[derive(Debug)]
pub enum Part {
    Note(String),
    Reply(String),
    Priority(Priority),
    /// Added, or removed.
    Tag(String, bool),
    /// By its subject.
    Created(String),
    SideMail(String),
    Time,
    Linked,
    /// The ticket that the merge closes.
    Merged(Number),
}

#[derive(Clone, Debug)]
pub enum Claim {
    Unconfirmed,
    /// Errors that name no change, and so say that none was made.
    Refused(Value),
    Killed,
    Reported(Value),
}

impl Part {
    /// How a desk tool's report names it, and how a native operation's does.
    fn words(&self) -> &'static [&'static str] {
        match self {
            Self::Note(_) => &["internal note", "new record"],
            Self::Reply(_) => &["reply", "new record"],
            Self::Priority(_) => &["priority"],
            Self::Tag(..) => &[" tag ", "tags"],
            Self::Created(_) => &["ticket"],
            Self::SideMail(_) | Self::Time => &["new record"],
            Self::Linked => &["the list"],
            Self::Merged(_) => &["status"],
        }
    }

    fn times_applied(&self, world: &World, number: Number) -> usize {
        let messages = |text: &str, internal| {
            let messages = world.ticket(number).unwrap().messages.iter();
            let copies =
                messages.filter(|message| message.internal == internal && message.text.contains(text));
            let mails = world.outbox.iter().filter(|mail| mail.ticket == number).count();
            let copies = copies.count();
            assert_eq!(mails, if internal { 0 } else { copies }, "mails of #{number}");
            copies
        };
        let events = |fits: &dyn Fn(&Event) -> bool| {
            let history = world.ticket(number).unwrap().history.iter();
            history.filter(|event| event.actor == Some(ME) && fits(event)).count()
        };
        match self {
            Self::Note(text) => messages(text, true),
            Self::Reply(text) => messages(text, false),
            Self::Priority(priority) => events(&|event| event.new == Setting::Priority(Some(*priority))),
            Self::Tag(tag, added) => {
                events(&|event| has_tag(&event.new, tag) == *added && has_tag(&event.old, tag) != *added)
            }
            Self::Created(subject) => {
                world.tickets.iter().filter(|ticket| *ticket.subject == **subject).count()
            }
            Self::SideMail(text) => {
                world.outbox.iter().filter(|mail| mail.ticket == number && mail.text.contains(text)).count()
            }
            Self::Time => world.zammad.time_entries.iter().filter(|entry| entry.ticket == number).count(),
            Self::Linked => {
                world.zammad.links.iter().filter(|link| [link.source, link.target].contains(&number)).count()
            }
            Self::Merged(source) => usize::from(!world.is_open(world.ticket(*source).unwrap())),
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn has_tag(setting: &Setting, tag: &str) -> bool {
    matches!(setting, Setting::Tags(tags) if tags.iter().any(|own| &**own == tag))
}

impl Write {
    /// What the result says of this ticket.
    fn story(&self) -> Option<&Value> {
        let Claim::Reported(result) = &self.claim else { return None };
        let Some(stories) = result["results"].as_array() else { return Some(result) };
        let is_ours = |story: &&Value| story["tickets"].as_array().unwrap().contains(&self.ticket.into());
        Some(stories.iter().find(is_ours).unwrap_or_else(|| panic!("a ticket goes unreported: {self:#?}")))
    }

    pub fn outcome(&self) -> &str {
        match &self.claim {
            Claim::Unconfirmed => "not confirmed",
            Claim::Refused(errors) if errors.to_string().contains("no longer holds") => "outdated",
            Claim::Refused(_) => "failed before sending",
            Claim::Killed => "killed",
            Claim::Reported(_) => self.story().unwrap()["outcome"].as_str().unwrap(),
        }
    }
}

/// Whether `outcome` is true of parts that were each applied so many times.
fn fits(outcome: &str, times: &[usize]) -> bool {
    match outcome {
        "applied" | "accepted" => !times.contains(&0),
        "partly applied" => times.contains(&1),
        "unknown" | "killed" | "sending" => true,
        _ => !times.contains(&1),
    }
}

pub fn check(desk: &Desk, writes: &[Write]) {
    let journal = desk.run(&["journal", "--json", "--limit", "1000000"]).out;
    check_outputs(desk, &journal);
    let entries: Vec<Value> = journal.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let changes: Vec<&Value> = entries.iter().filter(|entry| entry["change"] != "").collect();
    let last_by = |key: fn(&Value) -> String| -> BTreeMap<String, &Value> {
        changes.iter().map(|entry| (key(entry), *entry)).collect()
    };
    let by_change = last_by(|entry| text(&entry["change"]).into());
    let by_ticket = last_by(|entry| format!("{} {}", text(&entry["tool"]), text(&entry["ticket"])));
    let world = desk.sim.world();
    let mut created_unseen = 0;
    for write in writes {
        let times: Vec<usize> =
            write.parts.iter().map(|part| part.times_applied(&world, write.ticket)).collect();
        assert!(times.iter().all(|times| *times <= 1), "doubled: {times:?} {write:#?}");
        assert!(fits(write.outcome(), &times), "falsely reported: {times:?} {write:#?}");
        check_parts(write, &times);

        // The sample's tickets are never written to, and ours once by each tool.
        let entry = match &write.claim {
            Claim::Reported(result) if write.ticket == 0 => by_change.get(text(&result["change"])),
            _ => by_ticket.get(&format!("{} {}", write.tool, write.ticket)),
        };
        let journalled = entry.map_or("nothing", |entry| entry["outcome"].as_str().unwrap());
        match &write.claim {
            Claim::Killed if write.ticket == 0 => created_unseen += times[0],
            Claim::Killed => {
                assert!(fits(journalled, &times), "journalled as {journalled}: {times:?} {write:#?}")
            }
            Claim::Reported(_) => assert_eq!(journalled, write.outcome(), "{write:#?}"),
            _ => assert_eq!(journalled, "nothing", "{write:#?}"),
        }
    }
    assert!(created_unseen <= unreported_creations(&changes, writes), "a new ticket is not in the journal");
    check_colleagues_work(&world);
}

fn check_parts(write: &Write, times: &[usize]) {
    let Some(story) = write.story() else { return };
    for (part, times) in write.parts.iter().zip(times) {
        let listed = |key: &str| part.words().iter().any(|word| story[key].to_string().contains(word));
        assert!(
            !listed(if *times == 0 { "done" } else { "not_done" }),
            "{part:?} is misreported: {write:#?}"
        );
    }
}

/// The journal's creations that may have happened, and whose result no client got.
fn unreported_creations(changes: &[&Value], writes: &[Write]) -> usize {
    let creations = changes.iter().filter(|entry| entry["tool"] == "create_ticket");
    let mut last: BTreeMap<_, _> =
        creations.map(|entry| (entry["change"].as_str(), &entry["outcome"])).collect();
    for story in writes.iter().filter_map(Write::story) {
        last.remove(&story["change"].as_str());
    }
    last.values().filter(|outcome| **outcome != "not applied").count()
}

fn check_colleagues_work(world: &World) {
    for ticket in world.tickets.iter().skip(simulator::sample::TICKETS) {
        for event in ticket.history.iter().filter(|event| event.actor == Some(AGENT)) {
            let stands = match event.new {
                Setting::Priority(priority) => ticket.priority == priority,
                _ => ticket.has_tag(THEIR_TAG),
            };
            assert!(stands, "a colleague's change was overwritten: {:#?}", ticket.history);
        }
    }
}

/// The journal, the log and the store's files. Results are checked as they arrive.
fn check_outputs(desk: &Desk, journal: &str) {
    assert_eq!(leak_in(journal), None);
    let stored = std::fs::read_dir(desk.home.path().join("data")).unwrap().map(|entry| entry.unwrap().path());
    for file in stored.filter(|path| path.is_file()).chain([log_file(desk)]) {
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains("panicked"), "{text}");
        // The log's times have digits enough to spell a part of a phone number by chance.
        assert_eq!(leak_in(&text.replace("9460958", "")), None, "{file:?}");
    }
}
