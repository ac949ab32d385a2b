//! The plan behind every change to existing tickets: one or many, fields and messages.

use std::collections::BTreeMap;

use async_trait::async_trait;
use desk::{Audience, Change, Error, Id, Result, Setting, Thread, Ticket, TicketRef, Writer};
use serde_json::{Value, json};

use super::read_back::{self, Finding};
use super::{Fate, Plan, Readers, Report, Reversal, Shown, TicketUndo, check, describe};
use crate::Effects;
use crate::context::Context;
use crate::tool::Step;
use crate::view::{View, merged, number};

/// A preview of more tickets names them by number alone.
const MOST_SUBJECTS: usize = 100;

/// One ticket's checked change.
pub struct Item {
    /// As it is before.
    pub ticket: Ticket,
    pub change: Change,
    /// The ids of its messages, oldest first, where the thread was read.
    pub earlier_messages: Option<Vec<String>>,
    pub remarks: Vec<String>,
    /// Where its note stands for a draft: the addresses that the reply would be copied to.
    pub draft_for: Option<Vec<String>>,
}

impl Item {
    /// Drops what is so already, and checks the rest.
    pub async fn new(cx: &Context, ticket: Ticket, mut change: Change) -> Result<Self> {
        let removes_tag =
            change.settings.iter().any(|one| matches!(one, Setting::Tag { present: false, .. }));
        change.settings.retain(|setting| !ticket.has(setting));
        let mut item = Self { ticket, change, earlier_messages: None, remarks: Vec::new(), draft_for: None };
        if !item.is_empty() {
            let named =
                |error: Error| Error { message: format!("#{}: {error}", item.ticket.number), ..error };
            item.remarks = check::check(cx, Some(&item.ticket), &mut item.change).await.map_err(named)?;
        } else if removes_tag && !item.ticket.tags.is_empty() {
            // The tag may be misspelt.
            item.remarks.push(format!(" Its tags are: {}.", item.ticket.tags.join(", ")));
        }
        Ok(item)
    }

    /// For a change with a message: knowing the earlier ones tells it apart after a lost answer.
    pub async fn in_thread(cx: &Context, thread: Thread, change: Change) -> Result<Self> {
        let earlier_messages = Some(thread.messages.into_iter().map(|message| message.id).collect());
        Ok(Self { earlier_messages, ..Self::new(cx, thread.ticket, change).await? })
    }

    pub fn is_empty(&self) -> bool {
        self.change.settings.is_empty() && self.change.message.is_none()
    }

    fn lines(&self, view: &View) -> Vec<String> {
        let requester = self
            .ticket
            .requester
            .as_ref()
            .map_or("the requester".into(), |person| view.name_and_address(person));
        let settings =
            self.change.settings.iter().map(|setting| describe::setting(view, Some(&self.ticket), setting));
        let message = self.change.message.iter().map(|message| describe::message(message, &requester));
        let no_way_back = describe::final_status(&view.directory, &self.change)
            .map(|status| format!("{status} is final: the ticket can never be changed or reopened."));
        settings.chain(message).chain(no_way_back).chain(self.remarks.iter().cloned()).collect()
    }

    fn shown(&self) -> Vec<Shown> {
        let ticket = || TicketRef::Id(self.ticket.id);
        let shown = |cc: &[String], text| Shown {
            readers: Readers::Ticket { ticket: ticket(), cc: cc.into() },
            text,
        };
        let outgoing = self.change.message.as_ref().and_then(|message| match message.audience {
            Audience::Internal => self.draft_for.as_deref().map(|cc| (message, cc)),
            _ => Some((message, message.cc.as_slice())),
        });
        let (text, cc) = outgoing.map_or(("", &[][..]), |(message, cc)| (&message.text, cc));
        // Those who are on the ticket see the address of whoever joins them.
        vec![
            shown(cc, format!("{text}\n{}", describe::visible_values(&self.change))),
            shown(&[], cc.join("\n")),
        ]
    }

    /// How to take back `settings`, which are all or some of this change's.
    pub(super) fn undo<'a>(&self, settings: impl Iterator<Item = &'a Setting>) -> Option<TicketUndo> {
        let mut reversals: Vec<_> =
            settings.map(|new| Reversal { old: self.ticket.setting(new), new: new.clone() }).collect();
        let sets = |wanted: fn(&Setting) -> bool| reversals.iter().any(|reversal| wanted(&reversal.new));
        // The desk clears the time with such a status, and wants it again on the way back.
        if self.ticket.status.needs_time
            && sets(|setting| matches!(setting, Setting::Status(_)))
            && !sets(|setting| matches!(setting, Setting::PendingUntil(_)))
        {
            let old = Setting::PendingUntil(self.ticket.pending_until);
            reversals.push(Reversal { old, new: Setting::PendingUntil(None) });
        }
        (!reversals.is_empty()).then(|| TicketUndo {
            id: self.ticket.id,
            number: self.ticket.number.clone(),
            reversals,
        })
    }
}

pub struct TicketsPlan {
    view: View,
    items: Vec<Item>,
    /// What the request covers and the plan does not, each with the reason.
    left_out: Vec<String>,
    /// In place of the effects that the changes have by themselves.
    effects: Option<Effects>,
}

impl TicketsPlan {
    pub async fn new(cx: &Context, items: Vec<Item>, mut left_out: Vec<String>) -> Result<Self> {
        let (idle, items): (Vec<_>, Vec<_>) = items.into_iter().partition(Item::is_empty);
        let why =
            |item: &Item| format!("#{}: it is so already.{}", item.ticket.number, item.remarks.concat());
        left_out.extend(idle.iter().map(why));
        Ok(Self { view: cx.view().await?, items, left_out, effects: None })
    }

    pub async fn single(cx: &Context, item: Item) -> Result<Step> {
        Ok(Self::new(cx, vec![item], Vec::new()).await?.step())
    }

    pub fn with_effects(self, effects: Effects) -> Self {
        Self { effects: Some(effects), ..self }
    }

    pub fn step(self) -> Step {
        match self.items.is_empty() {
            true => {
                json!({"applied": false, "outcome": "nothing to change", "left_out": self.left_out}).into()
            }
            false => Step::Plan(Box::new(self)),
        }
    }

    /// Tickets that went as planned by their number; the others with what happened, like ones together.
    fn batch_report(&self, findings: &[Finding]) -> Value {
        let mut by_story: BTreeMap<String, (Value, Vec<Value>)> = BTreeMap::new();
        for (item, finding) in self.items.iter().zip(findings) {
            let done = if finding.fate == Fate::Applied { json!({"done": null}) } else { Value::Null };
            let story = merged([json!({"outcome": finding.fate.name()}), finding.story(), done]);
            by_story
                .entry(story.to_string())
                .or_insert((story, Vec::new()))
                .1
                .push(number(&item.ticket.number));
        }
        let results =
            by_story.into_values().map(|(story, tickets)| merged([json!({"tickets": tickets}), story]));
        json!({"results": results.collect::<Vec<_>>(), "left_out": self.left_out})
    }
}

#[async_trait]
impl Plan for TicketsPlan {
    fn effects(&self) -> Effects {
        let own = self.items.iter().map(|item| describe::effects(&self.view.directory, &item.change));
        self.effects.unwrap_or_else(|| own.fold(Effects::NONE, Effects::union))
    }

    fn why_these_effects(&self) -> Option<String> {
        let status =
            self.items.iter().find_map(|item| describe::final_status(&self.view.directory, &item.change));
        let public = self.items.iter().map(|item| &item.change).find(|change| {
            change.message.as_ref().is_some_and(|message| message.audience == Audience::Customer)
        });
        match status {
            Some(status) => {
                Some(format!("The status {status} cannot be reversed. To finish a ticket, use the status solved."))
            }
            None => public.map(|change| match change.macro_id {
                Some(_) => "The customer would see the macro's comment. An agent can apply it in the desk itself.".into(),
                None => "The customer would see the text. reply_to_customer with `draft` leaves it for an agent to send.".into(),
            }),
        }
    }

    fn preview(&self) -> String {
        // Neighbours with the same change share its lines.
        let mut blocks: Vec<(Vec<String>, Vec<String>)> = Vec::new();
        for item in &self.items {
            let heading = match self.items.len() > MOST_SUBJECTS {
                true => format!("#{}", item.ticket.number),
                false => describe::heading(&item.ticket),
            };
            let lines = item.lines(&self.view);
            match blocks.last_mut() {
                Some((headings, shared)) if *shared == lines => headings.push(heading),
                _ => blocks.push((vec![heading], lines)),
            }
        }
        let count = (self.items.len() > 1).then(|| format!("{} tickets will change.", self.items.len()));
        let blocks =
            blocks.into_iter().map(|(on, lines)| describe::bullets(&format!("On {}:", on.join(", ")), lines));
        let left_out =
            (!self.left_out.is_empty()).then(|| describe::bullets("Left as it is:", self.left_out.clone()));
        count.into_iter().chain(blocks).chain(left_out).collect::<Vec<_>>().join("\n")
    }

    fn basis(&self) -> Value {
        let last_message = |item: &Item| {
            let answers =
                item.change.message.as_ref().is_some_and(|message| message.audience != Audience::Internal);
            item.earlier_messages.as_ref().filter(|_| answers).and_then(|ids| ids.last().cloned())
        };
        let messages = self.items.iter().filter_map(|item| item.change.message.as_ref());
        let files = crate::files::digests(messages.flat_map(|message| &message.uploads));
        json!([self.undo(), files, self.items.iter().map(last_message).collect::<Vec<_>>()])
    }

    fn shown(&self) -> Option<Vec<Shown>> {
        Some(self.items.iter().flat_map(Item::shown).collect())
    }

    fn tickets(&self) -> Vec<(Id, String)> {
        self.items.iter().map(|item| (item.ticket.id, item.ticket.number.clone())).collect()
    }

    fn undo(&self) -> Vec<TicketUndo> {
        self.items.iter().filter_map(|item| item.undo(item.change.settings.iter())).collect()
    }

    async fn apply(&self, cx: &Context, writer: &dyn Writer, _key: &str) -> Report {
        let changes: Vec<_> = self.items.iter().map(|item| (&item.ticket, &item.change)).collect();
        let receipts = match changes.as_slice() {
            [(ticket, change)] => vec![writer.update(&cx.call, ticket, change).await],
            _ => writer.update_many(&cx.call, &changes).await,
        };
        let findings = read_back::findings(cx, &self.view, &self.items, receipts).await;
        let body = match (self.items.as_slice(), findings.as_slice()) {
            ([item], [finding]) => {
                let ticket =
                    json!({"ticket": number(&item.ticket.number), "link": self.view.link(&item.ticket)});
                merged([ticket, finding.story(), json!({"left_out": self.left_out})])
            }
            _ => self.batch_report(&findings),
        };
        let pairs = || self.items.iter().zip(&findings);
        Report {
            fates: pairs().map(|(item, finding)| (item.ticket.number.clone(), finding.fate)).collect(),
            undo: pairs().filter_map(|(item, finding)| item.undo(finding.maybe_set.iter())).collect(),
            body,
        }
    }
}
