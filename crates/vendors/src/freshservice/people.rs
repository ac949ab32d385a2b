//! Requesters and agents.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use desk::names::fold;
use desk::{Call, ErrorKind, Id, Named, Page, People, Person, Query, Result, Ticket, if_there};
use futures::future::{OptionFuture, join_all};

use super::Freshservice;
use super::errors::naming;
use super::filter::{self, any_of, literal};
use super::pages::{LAST_QUERY_PAGE, PAGE_SIZE, USUAL_PAGE_SIZE};
use super::wire::{self, One};
use crate::client::Request;

/// People who are looked up even when the call's share of the rate limit is spent.
const FEWEST_LOOKUPS: u64 = 25;
const MOST_NAME_WORDS: usize = 6;

#[derive(Clone, Default)]
pub struct Found {
    pub people: Vec<Person>,
    pub is_whole: bool,
}

impl Found {
    fn page(mut self, limit: usize) -> Page<Person> {
        let total = self.is_whole.then_some(self.people.len() as u64);
        self.people.truncate(limit);
        let partial =
            (!self.is_whole).then(|| "There may be more: Freshservice gives no total of people.".into());
        Page { items: self.people, total, next: None, partial }
    }
}

fn requesters() -> Request {
    Request::get("requesters").query("include_agents", true).with_own_limit()
}

fn requesters_where(query: &str) -> Result<Request> {
    Ok(requesters().query("query", filter::quoted(query)?))
}

impl Freshservice {
    /// At least `wanted` people, if there are that many. A query's answer has neither a total nor a link.
    async fn list_people(&self, call: &Call, request: Request, wanted: usize) -> Result<Found> {
        let mut found = Found::default();
        for page in 1..=LAST_QUERY_PAGE {
            let (catalog, batch) = self.with_catalog(call, self.page(call, request.clone(), page)).await?;
            // A page of just the usual size may be a clamped one.
            let size = batch.items.len() as u64;
            found.is_whole = size < PAGE_SIZE && size != USUAL_PAGE_SIZE;
            found.people.extend(batch.items.iter().map(|record| self.remember(catalog.person(record))));
            if found.is_whole || found.people.len() >= wanted || call.must_stop().is_some() {
                break;
            }
        }
        Ok(found)
    }

    fn remember(&self, person: Person) -> Person {
        self.people.insert(person.id, person.clone());
        person
    }

    pub(super) async fn members(&self, call: &Call, department: Id, wanted: usize) -> Result<Found> {
        self.list_people(call, requesters_where(&format!("department_id:{department}"))?, wanted).await
    }

    /// One page of requesters, which on a small desk is all of them.
    async fn first_requesters(&self, call: &Call) -> Result<Arc<Found>> {
        self.first_requesters.get(self.list_people(call, requesters(), 1)).await
    }

    /// One page of a department's people, which is all of most departments.
    pub(super) async fn first_members(&self, call: &Call, department: Id) -> Result<Arc<Found>> {
        self.first_members.get_with(department, Arc::default).get(self.members(call, department, 1)).await
    }

    /// Reads the likely requesters while a search runs, since people cannot be asked for by a list of ids.
    /// If it fails, they are looked up one by one.
    pub(super) async fn expect_requesters(&self, call: &Call, query: &Query) {
        match (query.requester, query.company) {
            (Some(id), _) => _ = self.people_by_id(call, [id].into()).await,
            (_, Some(department)) => _ = self.first_members(call, department).await,
            _ => _ = self.first_requesters(call).await,
        }
    }

    /// Leaves out those who are gone, hidden from the caller, or past the call's share of the rate limit.
    pub(super) async fn people_by_id(&self, call: &Call, ids: BTreeSet<Id>) -> Result<BTreeMap<Id, Person>> {
        let catalog = self.catalog(call).await?;
        let known = |id: &Id| catalog.directory.staff_member(*id).cloned().or_else(|| self.people.get(id));
        let mut people: BTreeMap<Id, Person> = ids.iter().filter_map(|id| Some((*id, known(id)?))).collect();
        let most = usize::try_from(call.requests_left().max(FEWEST_LOOKUPS)).unwrap_or(usize::MAX);
        let unknown: Vec<Id> = ids.into_iter().filter(|id| !people.contains_key(id)).take(most).collect();
        for outcome in join_all(unknown.into_iter().map(|id| self.read_person(call, id))).await {
            match outcome {
                Ok(person) => _ = people.insert(person.id, person),
                Err(error) if error.is_absent() || error.kind == ErrorKind::RateLimited => {}
                Err(error) => return Err(error),
            }
        }
        Ok(people)
    }

    pub(super) async fn fill_parties(&self, call: &Call, tickets: &mut [Ticket]) -> Result<()> {
        self.take_requesters_from_list(call, tickets).await?;
        let ids = tickets
            .iter()
            .filter(|ticket| ticket.requester.is_none())
            .filter_map(|ticket| ticket.requester_id);
        let people = self.people_by_id(call, ids.collect()).await?;
        for ticket in tickets.iter_mut().filter(|ticket| ticket.requester.is_none()) {
            ticket.requester = ticket.requester_id.and_then(|id| people.get(&id).cloned());
        }
        self.name_departments(call, tickets.iter_mut().filter_map(|ticket| ticket.company.as_mut()).collect())
            .await
    }

    async fn with_departments(&self, call: &Call, mut page: Page<Person>) -> Result<Page<Person>> {
        self.name_departments(call, page.items.iter_mut().filter_map(|one| one.company.as_mut()).collect())
            .await?;
        Ok(page)
    }

    pub(super) async fn record(&self, call: &Call, kind: &str, id: Id) -> Result<wire::Person> {
        Ok(self.client.json::<One<wire::Person>>(call, Request::get(format!("{kind}/{id}"))).await?.record)
    }

    /// The current record. Agents and requesters share their ids, but not their endpoints.
    async fn read_person(&self, call: &Call, id: Id) -> Result<Person> {
        let cached = self.catalog.peek().await;
        let is_staff = cached.is_some_and(|catalog| catalog.directory.staff_member(id).is_some());
        let as_requester = OptionFuture::from((!is_staff).then(|| self.record(call, "requesters", id)));
        let (catalog, as_requester) = futures::join!(self.catalog(call), as_requester);
        let catalog = catalog?;
        let listed = catalog.directory.staff_member(id);
        match as_requester {
            Some(Ok(record)) if listed.is_some() || record.is_agent != Some(true) => {
                return Ok(self.remember(catalog.person(&record)));
            }
            Some(Err(error)) if listed.is_none() && error.kind != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        match (self.record(call, "agents", id).await, listed) {
            (Ok(record), _) => Ok(self.remember(catalog.agent(&record))),
            (Err(error), Some(listed)) if error.is_out_of_reach() => Ok(listed.clone()),
            (Err(error), _) => Err(naming(format!("person with id {id}"))(error)),
        }
    }

    /// Freshservice matches the start of a first or last name, accents and all. A second, wider query finds
    /// names typed without their accents or by a middle word.
    async fn by_name(&self, call: &Call, text: &str, limit: usize) -> Result<Found> {
        let words: Vec<&str> = text
            .split([' ', '\t', ',', '"', '\\'])
            .filter(|word| !fold(word).is_empty())
            .take(MOST_NAME_WORDS)
            .collect();
        let starts_with =
            |word: &str| Ok(format!("~[first_name|last_name|primary_email]:{}", literal(word)?));
        let narrow = words.iter().map(|word| starts_with(word)).collect::<Result<Vec<_>>>()?.join(" AND ");
        let wide = words.iter().map(|word| starts_with(&word.chars().take(2).collect::<String>()));
        let Some(wide) = any_of(wide.collect::<Result<Vec<_>>>()?.into_iter()) else {
            return Ok(Found { people: vec![], is_whole: true });
        };
        let (mut found, wide) = futures::try_join!(
            self.list_people(call, requesters_where(&narrow)?, limit + 1),
            self.list_people(call, requesters_where(&wide)?, 1),
        )?;
        let wanted = fold(text);
        let fits = |person: &Person| {
            let name = fold(&person.name);
            wanted.split(' ').all(|wanted| name.split(' ').any(|word| word.starts_with(wanted)))
        };
        let catalog = self.catalog(call).await?;
        found
            .people
            .extend(wide.people.iter().chain(&catalog.directory.staff).filter(|one| fits(one)).cloned());
        Ok(found)
    }

    /// Freshservice matches a phone number only as it was saved, so it is also compared here by its digits.
    async fn by_number(&self, call: &Call, text: &str, limit: usize) -> Result<Found> {
        let wanted = digits(text);
        let spellings = BTreeSet::from([text.to_owned(), wanted.clone(), format!("+{wanted}")]);
        let terms = spellings
            .iter()
            .flat_map(|number| ["work", "mobile"].map(|kind| format!("{kind}_phone_number:'{number}'")));
        let by_id = OptionFuture::from(text.parse().ok().map(|id| self.read_person(call, id)));
        let (found, first, by_id) = futures::join!(
            self.list_people(call, requesters_where(&any_of(terms).unwrap_or_default())?, limit + 1),
            self.first_requesters(call),
            by_id,
        );
        let (mut found, first) = (found?, first?);
        let significant = wanted.trim_start_matches('0');
        let fits = |person: &&Person| {
            significant.len() > 5 && person.phones.iter().any(|own| digits(own).ends_with(significant))
        };
        found
            .people
            .extend(first.people.iter().filter(fits).cloned().chain(if_there(by_id.transpose())?.flatten()));
        found.is_whole &= first.is_whole || !found.people.is_empty();
        Ok(found)
    }
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

/// Whether `text` is a query such as `job_title:'Lead'` or `~[first_name]:'ad'`.
fn is_query(text: &str) -> bool {
    let field = text.trim_start_matches(['"', '(']).split_once(':').map(|(field, _)| field);
    field.is_some_and(|field| {
        field.chars().all(|letter| letter.is_ascii_alphanumeric() || "_~[]|".contains(letter))
    })
}

#[async_trait]
impl People for Freshservice {
    async fn find_people(&self, call: &Call, text: &str, native: bool, limit: usize) -> Result<Page<Person>> {
        let text = text.trim();
        let is_number = !digits(text).is_empty()
            && text.chars().all(|one| one.is_ascii_digit() || " +-()./".contains(one));
        let is_address = !text.contains([' ', ','])
            && text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'));
        let mut found = if native && is_query(text) {
            self.list_people(call, requesters_where(filter::native(text)?)?, limit + 1).await?
        } else if is_address {
            self.list_people(call, requesters().query("email", text), limit + 1).await?
        } else if is_number {
            self.by_number(call, text, limit).await?
        } else {
            self.by_name(call, text, limit).await?
        };
        let mut seen = BTreeSet::new();
        found.people.retain(|person| seen.insert(person.id));
        let mut page = found.page(limit);
        if is_number && page.items.is_empty() && page.partial.is_some() {
            page.partial =
                Some("Freshservice finds a phone number only as it was saved. Try another spelling.".into());
        }
        self.with_departments(call, page).await
    }

    async fn person(&self, call: &Call, id: Id) -> Result<Person> {
        let mut person = self.read_person(call, id).await?;
        self.name_departments(call, person.company.iter_mut().collect()).await?;
        Ok(person)
    }

    async fn find_companies(&self, call: &Call, text: &str) -> Result<Vec<Named>> {
        self.find_departments(call, text).await
    }

    async fn people_of(&self, call: &Call, company: Id, limit: usize) -> Result<Page<Person>> {
        self.with_departments(call, self.members(call, company, limit + 1).await?.page(limit)).await
    }
}
