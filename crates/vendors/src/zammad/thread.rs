//! Reading one ticket whole: finding it by number, its record and its messages.

use std::collections::BTreeMap;
use std::sync::Arc;

use desk::{
    Attachment, Call, Error, ErrorKind, Id, Message, Person, Result, Side, Stage, Thread, Ticket, TicketRef,
    if_there,
};
use serde::Deserialize;

use super::condition::Condition;
use super::numbers::Lead;
use super::records::EMAIL;
use super::wire::{self, Article, Whole, shown};
use super::{NOBODY, Zammad};
use crate::client::Request;

/// Senders are seeded with fixed ids, and no admin page changes them.
const AGENT: Id = 1;
const SYSTEM: Id = 3;

#[derive(Deserialize)]
struct Mailbox {
    email: Option<String>,
}

pub(super) fn unknown(ticket: &TicketRef) -> Error {
    Error::not_found(format!("Zammad has no ticket {ticket} that this account can see. Check the number."))
}

impl Zammad {
    /// Learns the ids of the tickets that have these numbers.
    pub(super) async fn look_up(&self, call: &Call, numbers: &[&str]) -> Result<BTreeMap<String, Id>> {
        let search = Condition::default().is("ticket.number", numbers).request();
        let found: Vec<wire::Ticket> = self.search_all(call, &search).await?;
        found.iter().for_each(|ticket| self.numbers.learn(&ticket.number, ticket.id));
        Ok(found.into_iter().map(|ticket| (ticket.number, ticket.id)).collect())
    }

    pub(super) async fn id_of(&self, call: &Call, ticket: &TicketRef) -> Result<Id> {
        match ticket {
            TicketRef::Id(id) => Ok(*id),
            TicketRef::Number(number) => {
                self.look_up(call, &[number]).await?.remove(number).ok_or_else(|| unknown(ticket))
            }
        }
    }

    async fn whole_by_id(&self, call: &Call, id: Id) -> Result<Whole> {
        self.client.json(call, Request::get(format!("tickets/{id}")).query("all", true)).await
    }

    /// The ticket at `id`, if it is there and has this number.
    async fn try_lead(&self, call: &Call, id: Id, number: &str) -> Result<Option<Whole>> {
        let whole = if_there(self.whole_by_id(call, id).await)?;
        Ok(whole.filter(|whole| whole.assets.ticket.get(&id).is_some_and(|row| row.number == number)))
    }

    async fn locate(&self, call: &Call, ticket: &TicketRef) -> Result<Whole> {
        let lead = match ticket {
            TicketRef::Number(number) => (self.numbers.lead(number), number.as_str()),
            TicketRef::Id(_) => (Lead::None, ""),
        };
        let id = match lead {
            (Lead::Seen(id), number) => match self.try_lead(call, id, number).await? {
                Some(whole) => return Ok(whole),
                None => self.id_of(call, ticket).await,
            },
            (Lead::Guessed(id), number) => {
                match tokio::join!(self.try_lead(call, id, number), self.id_of(call, ticket)) {
                    (Ok(Some(whole)), _) => return Ok(whole),
                    (_, searched) => searched,
                }
            }
            (Lead::None, _) => self.id_of(call, ticket).await,
        };
        let whole = self.whole_by_id(call, id?).await;
        whole.map_err(|error| if error.kind == ErrorKind::NotFound { unknown(ticket) } else { error })
    }

    pub(super) async fn read(&self, call: &Call, ticket: &TicketRef) -> Result<(Ticket, Articles)> {
        let (_, whole) = tokio::try_join!(self.setup(call), self.locate(call, ticket))?;
        self.unpack(call, whole).await
    }

    pub(super) async fn unpack(&self, call: &Call, mut whole: Whole) -> Result<(Ticket, Articles)> {
        let articles = self.articles_in(&mut whole);
        let rows = whole.assets.ticket.remove(&whole.ticket_id).into_iter().collect();
        let missing =
            || Error::new(ErrorKind::Unavailable, "Zammad's answer lacks the ticket. Try again shortly.");
        let ticket = self.tickets_from(call, rows).await?.pop().ok_or_else(missing)?;
        let tags = whole.tags.iter().flatten().map(|tag| text::visible(tag).into_owned()).collect();
        Ok((Ticket { tags, ..ticket }, articles))
    }

    /// Assets also hold linked tickets, so only the listed articles are taken.
    pub(super) fn articles_in(&self, whole: &mut Whole) -> Articles {
        self.remember(&mut whole.assets);
        let listed = whole.ticket_article_ids.take().unwrap_or_default();
        let mut found: Vec<Article> =
            listed.iter().filter_map(|id| whole.assets.ticket_article.remove(id)).collect();
        found.sort_by_key(|article| (article.created_at, article.id));
        let is_parent = |link: &&wire::Link| {
            (link.link_type.as_deref(), link.link_object.as_deref()) == (Some("parent"), Some("Ticket"))
        };
        let parents = whole.links.iter().flatten().filter(is_parent);
        let parents = parents.filter_map(|link| whole.assets.ticket.get(&link.link_object_value?));
        let parents = parents.map(|parent| format!("#{}", parent.number)).collect();
        Articles { missing: listed.len() - found.len(), found, parents }
    }

    pub(super) async fn read_thread(&self, call: &Call, ticket: &TicketRef) -> Result<Thread> {
        let ((ticket, articles), _) = tokio::try_join!(self.read(call, ticket), self.own_addresses(call))?;
        self.thread_from(call, ticket, articles).await
    }

    /// The articles' own list would be smaller, but lacks their authors.
    pub(super) async fn read_thread_of(&self, call: &Call, ticket: &Ticket) -> Result<Thread> {
        let (mut whole, _) = tokio::try_join!(self.whole_by_id(call, ticket.id), self.own_addresses(call))?;
        self.thread_from(call, ticket.clone(), self.articles_in(&mut whole)).await
    }

    async fn thread_from(&self, call: &Call, ticket: Ticket, articles: Articles) -> Result<Thread> {
        let authors: Vec<Id> = articles.found.iter().filter_map(author).chain(ticket.requester_id).collect();
        let (people, own) = tokio::try_join!(self.people_by_id(call, &authors), self.own_addresses(call))?;
        let requester = ticket.requester.as_ref().and_then(|person| person.email.as_deref());
        let mut copied = copied(&articles.found);
        copied.retain(|address| {
            !own.contains(address) && requester.is_none_or(|to| !to.eq_ignore_ascii_case(address))
        });
        let is_merged = ticket.status.stage == Stage::Final && !articles.parents.is_empty();
        let moved = is_merged
            .then(|| format!("It was merged: its messages are now in {}.", articles.parents.join(" or ")));
        Ok(Thread {
            messages: articles.found.iter().map(|article| self.message(article, &people)).collect(),
            people: people.into_values().collect(),
            partial: (articles.missing > 0)
                .then(|| format!("Zammad withheld {} of the messages.", articles.missing))
                .or(moved),
            copied,
            ticket,
        })
    }

    /// The desk's own mailboxes, which a reply must not copy.
    async fn own_addresses(&self, call: &Call) -> Result<Arc<Vec<String>>> {
        let load = async {
            let mailboxes =
                if_there(self.client.json::<Vec<Mailbox>>(call, Request::get("email_addresses")).await)?;
            Ok(mailboxes
                .into_iter()
                .flatten()
                .filter_map(|mailbox| Some(mailbox.email?.to_lowercase()))
                .collect())
        };
        self.own_addresses.get(load).await
    }

    fn message(&self, article: &Article, people: &BTreeMap<Id, Person>) -> Message {
        let body = article.body.as_deref().unwrap_or_default();
        let is_html = article.content_type.as_ref().is_some_and(|kind| kind.to_lowercase().contains("html"));
        let side = match article.sender_id {
            Some(AGENT) => Side::Agent,
            Some(SYSTEM) => Side::System,
            _ => Side::Customer,
        };
        let author_id = author(article);
        let name = author_id.and_then(|id| people.get(&id)).map(|person| person.name.clone());
        Message {
            id: article.id.to_string(),
            at: article.created_at,
            side,
            author_id,
            author: name.or_else(|| shown(&article.from)).unwrap_or_else(|| "Zammad".into()),
            internal: article.internal == Some(true),
            text: if is_html { text::from_html(body) } else { text::visible(body).into_owned() },
            attachments: article
                .attachments
                .iter()
                .flatten()
                .filter_map(|file| self.attachment(article, file))
                .collect(),
        }
    }

    fn attachment(&self, article: &Article, file: &wire::Attachment) -> Option<Attachment> {
        let preference = |name: &str| file.preferences.get(name);
        // Zammad keeps a mail's unsanitised HTML as a file, with whatever text it hides.
        if preference("content-alternative").is_some_and(|flag| flag == true) {
            return None;
        }
        let kind = ["Mime-Type", "Content-Type"].into_iter().find_map(|name| preference(name)?.as_str());
        Some(Attachment {
            id: file.id,
            name: shown(&file.filename).unwrap_or_default(),
            content_type: kind
                .and_then(|kind| kind.split(';').next())
                .map(|kind| text::visible(kind.trim()).into_owned()),
            size: wire::number(&file.size),
            location: format!(
                "{}/api/v1/ticket_attachment/{}/{}/{}",
                self.client.address(),
                article.ticket_id,
                article.id,
                file.id
            ),
            malicious: false,
        })
    }
}

/// A ticket's articles, oldest first.
pub(super) struct Articles {
    /// The numbers of its parent tickets. A merge moves the articles to one of them.
    parents: Vec<String>,
    pub found: Vec<Article>,
    missing: usize,
}

/// A trigger's mail is saved under whoever set it off, who did not write it.
fn author(article: &Article) -> Option<Id> {
    article
        .origin_by_id
        .or(article.created_by_id)
        .filter(|id| *id != NOBODY && article.sender_id != Some(SYSTEM))
}

/// Zammad keeps no copy list on a ticket. Like its "reply all", this takes the latest mail's.
fn copied(articles: &[Article]) -> Vec<String> {
    let is_public_mail = |article: &&Article| {
        article.type_id == Some(EMAIL) && article.internal != Some(true) && article.sender_id != Some(SYSTEM)
    };
    let header = articles.iter().rfind(is_public_mail).and_then(|article| shown(&article.cc));
    super::message::addresses(&header.unwrap_or_default())
}
