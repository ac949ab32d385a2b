//! A ticket's activities, which are prose.

use desk::{Actor, Call, Event, Id, Page, Person, Result};

use super::Freshservice;
use super::errors::naming;
use super::pages::start_token;
use super::wire::{self, AUTOMATION, Many, shown};
use crate::client::Request;

impl Freshservice {
    pub(super) async fn read_history(&self, call: &Call, id: Id) -> Result<Page<Event>> {
        let (_, (activities, partial)) = self.with_catalog(call, self.activities(call, id)).await?;
        let actors = activities.iter().filter_map(|activity| Some(activity.actor.as_ref()?.id));
        let people = self.people_by_id(call, actors.filter(|id| *id != AUTOMATION).collect()).await?;
        let event = |activity: &wire::Activity| {
            let by = match &activity.actor {
                Some(actor) if actor.id != AUTOMATION => {
                    let unlisted = || Person { id: actor.id, name: actor.named().name, ..Person::default() };
                    Actor::Person(Box::new(people.get(&actor.id).cloned().unwrap_or_else(unlisted)))
                }
                actor => Actor::System(actor.as_ref().and_then(|actor| shown(&actor.name))),
            };
            let lines = activity.content.iter().chain(activity.sub_contents.iter().flatten());
            let what = lines.map(|line| text::from_html(line)).filter(|line| !line.is_empty()).collect();
            Event { at: activity.created_at, by, what }
        };
        let mut events: Vec<Event> = activities.iter().rev().map(event).collect();
        events.sort_by_key(|event| event.at);
        Ok(match partial {
            None => Page::whole(events),
            partial => Page { items: events, total: None, next: None, partial },
        })
    }

    /// Newest first, with why older ones are missing.
    async fn activities(&self, call: &Call, id: Id) -> Result<(Vec<wire::Activity>, Option<String>)> {
        let (mut all, mut token) = (vec![], None);
        loop {
            let request =
                Request::get(format!("tickets/{id}/activities")).query_if("start_token", token.as_ref());
            let page: Many<wire::Activity> =
                self.client.json(call, request).await.map_err(naming(format!("ticket #{id}")))?;
            let next =
                page.next_page_url.as_deref().and_then(start_token).filter(|_| !page.records.is_empty());
            all.extend(page.records);
            if next.is_none() || next == token {
                return Ok((all, None));
            } else if let Some(reason) = call.must_stop() {
                let partial = format!("Read the newest {} entries: {reason}.", all.len());
                return Ok((all, Some(partial)));
            }
            token = next;
        }
    }
}
