//! What an assistant and its colleagues do. Each operation has tickets and a word of its own, so the
//! desk shows afterwards exactly what became of it.

use std::time::Duration;

use serde_json::{Value, json};
use simulator::sample::{AGENT, COMPANY, REPAIRS};
use simulator::world::{Message, Number, Person, Priority, Setting, Status, Ticket};
use simulator::{Vendor, time};

use super::audit::{Claim, Part, Write};
use super::server::{Answer, Server};
use crate::harness::Desk;

#[derive(Clone, Copy)]
pub enum Kind {
    Read,
    Search,
    Note,
    Reply,
    Update,
    Batch,
    Create,
    Undo,
    /// A vendor's own operation that adds a record, which can be found again only by its contents.
    NativeRecord,
    /// One that changes what exists.
    NativeChange,
}

pub const KINDS: [Kind; 10] = {
    use Kind::*;
    [Read, Search, Note, Reply, Update, Batch, Create, Undo, NativeRecord, NativeChange]
};

/// Their details hold the marks that `leak_in` looks for.
pub fn add_customers(desk: &Desk) -> Vec<Person> {
    let mut world = desk.sim.world_mut();
    let add = |letter| {
        let id = world.add_person(Person {
            first_name: format!("Fa{letter}zoqlix").into(),
            last_name: format!("Lü{letter}zoqlix").into(),
            email: format!("box{letter}zoqlix@post.example").into(),
            phone: "+44 20 7946 0958".into(),
            company: Some(COMPANY),
            ..Person::default()
        });
        world.people.get(id).unwrap().clone()
    };
    ('a'..='t').map(add).collect()
}

pub struct Operation<'a> {
    desk: &'a Desk,
    server: &'a Server<'a>,
    customer: &'a Person,
    dice: fastrand::Rng,
    word: String,
    disturbed: bool,
    kills: bool,
}

impl<'a> Operation<'a> {
    pub fn new(desk: &'a Desk, server: &'a Server, customers: &'a [Person], seed: u64) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        let word = (0..12).map(|_| dice.lowercase()).collect();
        let customer = dice.choice(customers).unwrap();
        Self { desk, server, customer, dice, word, disturbed: true, kills: false }
    }

    pub fn run_any(mut self, kills: bool) -> Vec<Write> {
        let kinds: &[Kind] = if kills { &[Kind::Update, Kind::NativeRecord] } else { &KINDS };
        let kind = *self.dice.choice(kinds).unwrap();
        self.kills = kills;
        let writes = self.run(kind);
        if self.kills {
            self.server.kill();
        }
        writes
    }

    pub fn run_undisturbed(mut self, kind: Kind) -> Vec<Write> {
        self.disturbed = false;
        self.run(kind)
    }

    fn run(&mut self, kind: Kind) -> Vec<Write> {
        let word = self.word.clone();
        match kind {
            Kind::Read => {
                self.read(self.new_ticket());
                vec![]
            }
            Kind::Search => {
                self.search();
                vec![]
            }
            Kind::Note => {
                let ticket = self.new_ticket();
                let arguments = json!({"ticket": ticket, "text": word});
                self.write("add_internal_note", arguments, vec![(ticket, vec![Part::Note(word)])])
            }
            Kind::Reply => self.reply(),
            Kind::Update => self.update(),
            Kind::Batch => {
                let (changes, parts): (Vec<_>, _) =
                    (0..self.dice.u8(2..5)).map(|_| self.any_change()).unzip();
                self.write("update_tickets", json!({"changes": changes}), parts)
            }
            Kind::Create => {
                let arguments = json!({"subject": word, "text": "Hello", "requester": self.customer.email, "group": "Repairs"});
                self.write("create_ticket", arguments, vec![(0, vec![Part::Created(word)])])
            }
            Kind::Undo => self.undo(),
            Kind::NativeRecord => self.native_record(),
            Kind::NativeChange => self.native_change(),
        }
    }

    fn sometimes(&mut self, one_in: u8) -> bool {
        self.disturbed && !self.kills && self.dice.u8(..one_in) == 0
    }

    /// A day old, so that every search index has it.
    fn new_ticket(&self) -> Number {
        let Person { id, first_name, email, phone, .. } = self.customer;
        let created_at = time::shift(time::now(), -86_400);
        let message = |text: String| Message { created_at, ..Message::from_customer(*id, &text) };
        self.desk.sim.world_mut().insert_ticket(Ticket {
            subject: format!("Grinder of {}", self.customer.name()).into(),
            status: Status::OPEN,
            priority: Some(Priority::Normal),
            requester: *id,
            group: Some(REPAIRS),
            tags: vec![format!("lot{}", self.word).into()],
            created_at,
            messages: vec![
                message(format!("Call {phone}.\n\n{first_name}")),
                message(format!("Or {email}.")),
            ],
            ..Ticket::default()
        })
    }

    /// A read's result. Its failure must be a passing one, never "there is no such ticket".
    fn answer(&self, tool: &str, arguments: Value) -> Option<Value> {
        let result = self.server.call(tool, &arguments)?;
        if let Err(error) = &result {
            assert!(self.disturbed && error.to_string().contains("Try again"), "{tool} {arguments}: {error}");
        }
        result.ok()
    }

    fn read(&self, ticket: Number) -> Option<Value> {
        let result = self.answer("get_ticket", json!({"ticket": ticket}))?;
        let whole = result["messages"].as_array().is_some_and(|messages| messages.len() == 2);
        assert!(whole || result["partial"].is_string(), "{result}");
        assert_eq!((&result["ticket"], &result["group"]), (&json!(ticket), &json!("Repairs")), "{result}");
        Some(result)
    }

    fn search(&mut self) {
        let tickets = [self.new_ticket(), self.new_ticket()];
        let arguments = json!({"tag": format!("lot{}", self.word), "excerpts": self.dice.bool()});
        if let Some(result) = self.answer("find_tickets", arguments) {
            let mut found = crate::harness::numbers(&result["tickets"]);
            found.sort_unstable();
            assert!(found == tickets && result["total"] == 2 || result["partial"].is_string(), "{result}");
        }
    }

    /// Greets by placeholder, which must mean the same person after a kill.
    fn reply(&mut self) -> Vec<Write> {
        let ticket = self.new_ticket();
        let Some(read) = self.read(ticket) else { return vec![] };
        let Some(placeholder) = read["requester_first_name"].as_str() else { return vec![] };
        let greeting = |name: &str| format!("Hello {name}, {}", self.word);
        let arguments = json!({"ticket": ticket, "text": greeting(placeholder)});
        let parts = vec![Part::Reply(greeting(&self.customer.first_name))];
        self.write("reply_to_customer", arguments, vec![(ticket, parts)])
    }

    fn any_change(&mut self) -> (Value, (Number, Vec<Part>)) {
        let ticket = self.new_ticket();
        let (mut change, mut parts) =
            (json!({"ticket": ticket, "priority": "high"}), vec![Part::Priority(Priority::High)]);
        if self.dice.bool() {
            change["add_tags"] = json!([self.word]);
            parts.push(Part::Tag(self.word.clone(), true));
        }
        if self.dice.bool() {
            change["note"] = json!(self.word);
            parts.push(Part::Note(self.word.clone()));
        }
        (change, (ticket, parts))
    }

    fn update(&mut self) -> Vec<Write> {
        let (change, parts) = self.any_change();
        self.write("update_ticket", change, vec![parts])
    }

    fn undo(&mut self) -> Vec<Write> {
        let mut writes = self.update();
        let Write { ticket, parts, claim: Claim::Reported(result), .. } = &writes[0] else { return writes };
        if result["applied"] != true {
            return writes;
        }
        let back = |part: &Part| match part {
            Part::Priority(_) => Some(Part::Priority(Priority::Normal)),
            Part::Tag(tag, _) => Some(Part::Tag(tag.clone(), false)),
            _ => None,
        };
        let parts = vec![(*ticket, parts.iter().filter_map(back).collect())];
        let undone = self.write("undo_change", json!({"change": result["change"]}), parts);
        writes.extend(undone);
        writes
    }

    fn native_record(&mut self) -> Vec<Write> {
        let (ticket, word) = (self.new_ticket(), self.word.clone());
        let (tool, arguments, part) = match self.desk.sim.options().vendor {
            Vendor::Zendesk => (
                "zendesk_start_side_conversation",
                json!({"ticket": ticket, "to": ["parts@supplier.example"], "subject": word, "body": word}),
                Part::SideMail(word),
            ),
            Vendor::Zammad => ("zammad_add_time", json!({"ticket": ticket, "time_unit": 15}), Part::Time),
            Vendor::Freshservice if self.dice.bool() => {
                ("create_ticket_note", json!({"ticket_id": ticket, "body": word}), Part::Note(word))
            }
            Vendor::Freshservice => {
                ("send_ticket_reply", json!({"ticket_id": ticket, "body": word}), Part::Reply(word))
            }
        };
        self.write(tool, arguments, vec![(ticket, vec![part])])
    }

    fn native_change(&mut self) -> Vec<Write> {
        let (ticket, word) = (self.new_ticket(), self.word.clone());
        match self.desk.sim.options().vendor {
            Vendor::Zendesk => {
                let source = self.new_ticket();
                let parts = [ticket, source].map(|each| (each, vec![Part::Merged(source)]));
                self.write(
                    "zendesk_merge_tickets",
                    json!({"ticket": ticket, "sources": [source]}),
                    parts.into(),
                )
            }
            Vendor::Zammad => {
                let other = self.new_ticket();
                let parts = [ticket, other].map(|each| (each, vec![Part::Linked]));
                self.write("zammad_link_tickets", json!({"ticket": ticket, "other": other}), parts.into())
            }
            Vendor::Freshservice => {
                let arguments =
                    json!({"ticket_id": ticket, "ticket_fields": {"priority": "high", "tags": [word]}});
                let parts = vec![Part::Priority(Priority::High), Part::Tag(word, true)];
                self.write("freshservice_update_ticket", arguments, vec![(ticket, parts)])
            }
        }
    }

    /// One write for each ticket.
    fn write(&mut self, tool: &'static str, arguments: Value, parts: Vec<(Number, Vec<Part>)>) -> Vec<Write> {
        let claim = self.preview_and_confirm(tool, arguments, parts[0].0);
        parts.into_iter().map(|(ticket, parts)| Write { tool, ticket, parts, claim: claim.clone() }).collect()
    }

    fn preview_and_confirm(&mut self, tool: &str, mut arguments: Value, ticket: Number) -> Claim {
        let preview = self.server.call(tool, &arguments).and_then(Result::ok).unwrap_or_default();
        if !preview["confirmation"].is_string() || self.sometimes(8) {
            assert!(self.disturbed, "{tool}: {preview}");
            return Claim::Unconfirmed;
        }
        arguments["confirmation"] = preview["confirmation"].clone();
        let outdated = self.sometimes(8) && self.colleague_acts(tool, ticket);
        let (kills, colleague_writes) = (self.kills, self.sometimes(8));
        let (pause, twice) = (Duration::from_millis(self.dice.u64(..40)), self.sometimes(4));
        self.kills = false;
        let first = self.server.call_while(tool, &arguments, || {
            std::thread::sleep(pause);
            if kills {
                self.server.kill();
            } else if colleague_writes {
                self.desk.sim.world_mut().add_message(ticket, Message::note(AGENT, "Looking too."));
            }
        });
        // A client that got no answer, or does not like it, sends the same call again.
        let second = (twice || first.is_none()).then(|| self.server.call(tool, &arguments));
        let claim = claim_of([first].into_iter().chain(second).collect());
        assert!(
            !outdated || !matches!(claim, Claim::Reported(_)),
            "an outdated preview was applied: {claim:?}"
        );
        claim
    }

    /// True if that voids the preview.
    fn colleague_acts(&mut self, tool: &str, ticket: Number) -> bool {
        let mut world = self.desk.sim.world_mut();
        match tool {
            "reply_to_customer" | "send_ticket_reply" | "zendesk_start_side_conversation" => {
                world.add_message(ticket, Message::from_customer(self.customer.id, "Stop.")).is_some()
            }
            "create_ticket" | "add_internal_note" | "create_ticket_note" => false,
            "zammad_add_time" | "zammad_link_tickets" | "zendesk_merge_tickets" => false,
            _ if self.dice.bool() => {
                world.set(ticket, AGENT, Setting::Priority(Some(Priority::Low))).is_some()
            }
            _ => {
                let tags = world.ticket(ticket).unwrap().tags_after(&[super::audit::THEIR_TAG.into()], &[]);
                world.set(ticket, AGENT, Setting::Tags(tags));
                false
            }
        }
    }
}

/// What the answers to the uses of one code say together.
fn claim_of(answers: Vec<Answer>) -> Claim {
    let killed = answers.iter().any(Option::is_none);
    let bodies = answers.into_iter().flatten().map(|body| body.unwrap_or_else(|error| error));
    let (mut reports, refusals): (Vec<_>, Vec<_>) = bodies.partition(|body| body["change"].is_string());
    assert!(reports.len() <= 1, "one code made two changes: {reports:?}");
    match reports.pop() {
        Some(report) => Claim::Reported(report),
        None if killed => Claim::Killed,
        None => Claim::Refused(refusals.into()),
    }
}
