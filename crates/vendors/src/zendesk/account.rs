//! The directory, with the account's settings that decide what a write may do.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use desk::{
    Call, Directory, Error, ErrorKind, Field, FieldKind, Id, List, Named, Person, Result, Stage, if_there,
};
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::lists::PAGE;
use super::wire::{self, Listing, Single};
use super::{Zendesk, fields, people, shown, statuses};
use crate::client::scan::{self, Batch};
use crate::client::{Request, Response};

pub(super) struct Account {
    pub directory: Arc<Directory>,
    pub settings: wire::Settings,
    pub custom_roles: Vec<wire::CustomRole>,
    /// Light agents and contributors, who cannot own tickets.
    pub light_agents: HashSet<Id>,
    /// Whether Zendesk makes each of the caller's comments private.
    pub only_private_comments: bool,
    has_custom_statuses: bool,
    /// By field key.
    checkbox_tags: HashMap<String, String>,
}

impl Account {
    /// The tags that stand for a field's value: Zendesk keeps the two in step.
    pub fn tags_of(&self, field: &Field, value: &Value) -> Vec<String> {
        match field.kind {
            FieldKind::Dropdown | FieldKind::Multiselect => wire::texts_in(value),
            FieldKind::Checkbox if value == &Value::Bool(true) => {
                self.checkbox_tags.get(&field.key).cloned().into_iter().collect()
            }
            _ => vec![],
        }
    }

    /// Whether a ticket names something that was made since the load. Closed ones often name what is gone.
    fn lacks_part_of(&self, row: &wire::Ticket) -> bool {
        let directory = &self.directory;
        let lacks = |list, id: Option<Id>, known: &dyn Fn(Id) -> bool| {
            directory.gap(list).is_none() && id.is_some_and(|id| !known(id))
        };
        let mut filled_fields = row.custom_fields.iter().filter(|field| !field.value.is_null());
        statuses::stage(&row.status).is_some_and(|stage| stage != Stage::Final)
            && (lacks(List::Staff, row.assignee_id, &|id| directory.staff_member(id).is_some())
                || lacks(List::Groups, row.group_id, &|id| directory.group(id).is_some())
                || filled_fields.any(|field| {
                    lacks(List::Fields, field.id, &|id| directory.field(&id.to_string()).is_some())
                })
                || self.has_custom_statuses
                    && row.custom_status_id.is_some_and(|id| directory.status(id).is_none()))
    }
}

impl Zendesk {
    pub(super) async fn account(&self, call: &Call) -> Result<Arc<Account>> {
        self.account.get(self.load_account(call)).await
    }

    /// Runs `work` while the account loads. The account's error comes first: only it can tell "signed out".
    pub(super) async fn with_account<T>(
        &self,
        call: &Call,
        work: impl Future<Output = Result<T>>,
    ) -> Result<(Arc<Account>, T)> {
        let (account, outcome) = tokio::join!(self.account(call), Box::pin(work));
        Ok((account?, outcome?))
    }

    /// The account, read anew if these tickets name something that it lacks.
    pub(super) async fn account_for(&self, call: &Call, rows: &[wire::Ticket]) -> Result<Arc<Account>> {
        let account = self.account(call).await?;
        if rows.iter().any(|row| account.lacks_part_of(row)) {
            return self.account.recent(self.load_account(call)).await;
        }
        Ok(account)
    }

    pub(super) async fn load_account(&self, call: &Call) -> Result<Account> {
        let (me, staff, groups, memberships, ticket_fields, custom_statuses, custom_roles, settings) = tokio::join!(
            self.client.json::<Single<wire::User>>(call, Request::get("users/me")),
            self.staff(call),
            self.list(call, Request::get("groups").query("exclude_deleted", true), |group: &wire::Titled| {
                group.id
            }),
            self.list(call, Request::get("group_memberships"), |membership: &wire::Membership| membership.id),
            self.unpaged::<wire::TicketField>(call, "ticket_fields"),
            self.unpaged::<wire::CustomStatus>(call, "custom_statuses"),
            self.unpaged::<wire::CustomRole>(call, "custom_roles"),
            self.client.json::<Single<wire::Settings>>(call, Request::get("account/settings")),
        );
        let me = me?.record;
        if me.id.is_none() {
            let message = "Not signed in: Zendesk takes us for an anonymous visitor.";
            return Err(self.client.advised(Error::new(ErrorKind::SignedOut, message)));
        }
        let mut gaps = vec![];
        let mut staff = or_gap(staff, List::Staff, &mut gaps)?;
        let groups = or_gap(groups, List::Groups, &mut gaps)?;
        let ticket_fields = or_gap(ticket_fields, List::Fields, &mut gaps)?;
        let custom_roles = if_there(custom_roles)?.unwrap_or_default();
        let settings = if_there(settings)?.map(|answer| answer.record).unwrap_or_default();
        let custom_statuses = if_there(custom_statuses)?
            .filter(|_| settings.tickets.custom_statuses_enabled != Some(false))
            .unwrap_or_default();
        let groups_of = if_there(memberships)?.map(groups_by_user);

        if people::level(&me) != desk::Level::Customer && staff.iter().all(|user| user.id != me.id) {
            staff.push(me.clone());
        }
        let person = |user: &wire::User| {
            let person = people::profile(user, &custom_roles)?;
            let groups = groups_of.as_ref().map(|all| all.get(&person.id).cloned().unwrap_or_default());
            Some(Person { groups, ..person })
        };
        let priorities = fields::offered(&ticket_fields, "priority");
        let directory = Directory {
            me: person(&me),
            time_zone: me.iana_time_zone.as_deref().and_then(|name| TimeZone::get(name).ok()),
            staff: staff.iter().filter_map(person).collect(),
            groups: groups.iter().map(|group| Named::new(group.id, shown(&group.name))).collect(),
            statuses: statuses::statuses(&custom_statuses, settings.tickets.status_hold != Some(false)),
            priorities: statuses::priorities()
                .filter(|priority| priorities.as_ref().is_none_or(|offered| offered.contains(&priority.name)))
                .collect(),
            types: fields::offered(&ticket_fields, "tickettype")
                .unwrap_or_else(|| ["question", "incident", "problem", "task"].map(String::from).into()),
            fields: ticket_fields.iter().map(fields::field).collect(),
            workspaces: vec![],
            gaps,
        };
        Ok(Account {
            directory: Arc::new(directory),
            light_agents: staff
                .iter()
                .filter(|user| people::is_light(user))
                .filter_map(|user| user.id)
                .collect(),
            only_private_comments: me.only_private_comments == Some(true) || people::is_light(&me),
            has_custom_statuses: !custom_statuses.is_empty(),
            checkbox_tags: ticket_fields
                .into_iter()
                .filter_map(|field| Some((field.id.to_string(), field.tag.filter(|tag| !tag.is_empty())?)))
                .collect(),
            settings,
            custom_roles,
        })
    }

    pub(super) async fn unpaged<T: DeserializeOwned>(&self, call: &Call, path: &str) -> Result<Vec<T>> {
        Ok(self.client.json::<Listing<T>>(call, Request::get(path)).await?.items)
    }

    async fn staff(&self, call: &Call) -> Result<Vec<wire::User>> {
        let request = Request::get("users").query("role[]", "agent").query("role[]", "admin");
        let parse = |response: &Response| {
            let answer: wire::Users = response.json()?;
            Ok(Batch { total: answer.count, more: Some(answer.next_page.is_some()), items: answer.users })
        };
        let id = |user: &wire::User| user.id.unwrap_or_default();
        let list = scan::List { request: request.query("per_page", PAGE), known_pages: 1, parse, id };
        scan::all(&self.client, call, list).await
    }
}

fn or_gap<T>(outcome: Result<Vec<T>>, list: List, gaps: &mut Vec<(List, String)>) -> Result<Vec<T>> {
    match outcome {
        Err(error) if error.is_out_of_reach() => {
            gaps.push((list, error.message));
            Ok(vec![])
        }
        other => other,
    }
}

fn groups_by_user(memberships: Vec<wire::Membership>) -> HashMap<Id, Vec<Id>> {
    let mut groups = HashMap::<Id, Vec<Id>>::new();
    for membership in memberships {
        groups.entry(membership.user_id).or_default().push(membership.group_id);
    }
    groups
}
