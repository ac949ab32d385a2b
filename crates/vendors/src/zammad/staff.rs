//! Who is an agent or an admin, and in which groups they can own tickets.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use desk::{Id, Level};

use super::wire::{self, GroupAccess};
use crate::client::Request;

pub(super) const AGENT: &[&str] = &["ticket.agent"];
/// Zammad's own check for the last admin counts these two.
pub(super) const ADMIN: &[&str] = &["admin", "admin.user"];

/// The search for everyone with one of the permissions. Before 6.5 it needs a query, hence the `*`.
pub(super) fn holding(permissions: &[&str]) -> Request {
    let everyone = Request::get("users/search").query("query", "*");
    permissions.iter().fold(everyone, |request, permission| request.query("permissions[]", permission))
}

pub(super) fn grants(role: &wire::Role, permissions: &[&str]) -> bool {
    let mut held = role.permissions.iter().flatten();
    role.active != Some(false) && held.any(|permission| permissions.contains(&permission.as_str()))
}

pub(super) fn level_of(role: &wire::Role) -> Level {
    level(grants(role, ADMIN), grants(role, AGENT))
}

fn level(admin: bool, agent: bool) -> Level {
    match (admin, agent) {
        (true, _) => Level::Admin,
        (false, true) => Level::Agent,
        (false, false) => Level::Customer,
    }
}

/// The desk's roles where the caller may read them, and whom the search names as agents and admins.
pub(super) struct Roles {
    pub known: BTreeMap<Id, wire::Role>,
    agents: HashSet<Id>,
    admins: HashSet<Id>,
}

impl Roles {
    pub fn new(roles: Option<Vec<wire::Role>>, agents: &[wire::User], admins: &[wire::User]) -> Self {
        let ids = |users: &[wire::User]| users.iter().map(|user| user.id).collect();
        let mut new = Self { known: BTreeMap::new(), agents: ids(agents), admins: ids(admins) };
        new.learn(roles.into_iter().flatten());
        new
    }

    pub fn learn(&mut self, roles: impl Iterator<Item = wire::Role>) {
        for role in roles {
            self.known.entry(role.id).or_insert(role);
        }
    }

    /// Whether the search for agents, which is closed to a token without agent or admin rights, found them.
    pub fn found_as_agent(&self, user: Id) -> bool {
        self.agents.contains(&user)
    }

    /// `None` if one of them is unknown.
    pub fn of(&self, user: &wire::User) -> Option<Vec<&wire::Role>> {
        user.role_ids.as_ref()?.iter().map(|id| self.known.get(id)).collect()
    }

    fn holds(&self, user: &wire::User, permissions: &[&str], found: &HashSet<Id>) -> bool {
        match self.of(user).filter(|roles| roles.iter().all(|role| role.permissions.is_some())) {
            Some(roles) => roles.iter().any(|role| grants(role, permissions)),
            None => found.contains(&user.id),
        }
    }

    pub fn level(&self, user: &wire::User) -> Level {
        level(self.holds(user, ADMIN, &self.admins), self.holds(user, AGENT, &self.agents))
    }

    /// Owning a ticket takes `ticket.agent` and full access to its group, directly or through a role.
    pub fn owning_groups(&self, user: &wire::User) -> Option<Vec<Id>> {
        if !self.holds(user, AGENT, &self.agents) {
            return Some(vec![]);
        }
        self.groups_with(user, &["full"])
    }

    /// The groups in which the user or one of their roles has one of `levels`. `None` if the caller is not told.
    pub fn groups_with(&self, user: &wire::User, levels: &[&str]) -> Option<Vec<Id>> {
        let mut groups: BTreeSet<Id> = with_level(user.group_ids.as_ref()?, levels).collect();
        for role in self.of(user)?.into_iter().filter(|role| role.active != Some(false)) {
            groups.extend(with_level(role.group_ids.as_ref()?, levels));
        }
        Some(groups.into_iter().collect())
    }
}

/// The groups in which the user has one of `levels` without a role.
pub(super) fn own_groups(user: &wire::User, levels: &[&str]) -> Vec<Id> {
    user.group_ids.iter().flat_map(|access| with_level(access, levels)).collect()
}

fn with_level(access: &GroupAccess, levels: &[&str]) -> impl Iterator<Item = Id> {
    let granted = access.iter().filter(|(_, held)| held.iter().any(|level| levels.contains(&level.as_str())));
    granted.filter_map(|(group, _)| group.parse().ok())
}

/// Group names for a caller who may not list groups. An expanded user has their access once by id
/// and once by name, in no promised order; an id and a name that alone have the same members belong together.
pub(super) fn groups_named_by<'a>(
    users: impl Iterator<Item = &'a wire::User> + Clone,
) -> BTreeMap<Id, wire::Group> {
    let by_members = |access: fn(&wire::User) -> &Option<GroupAccess>| {
        let mut members: BTreeMap<&String, BTreeSet<Id>> = BTreeMap::new();
        for user in users.clone() {
            for group in access(user).iter().flat_map(GroupAccess::keys) {
                members.entry(group).or_default().insert(user.id);
            }
        }
        let mut groups: BTreeMap<BTreeSet<Id>, Vec<&String>> = BTreeMap::new();
        for (group, members) in members {
            groups.entry(members).or_default().push(group);
        }
        groups
    };
    let names = by_members(|user| &user.groups);
    let pair = |(members, ids): (BTreeSet<Id>, Vec<&String>)| {
        let ([id], [name]) = (ids.as_slice(), names.get(&members)?.as_slice()) else { return None };
        let (id, name) = (id.parse().ok()?, Some(name.to_string()));
        Some((id, wire::Group { id, name, active: None, shared_drafts: None, email_address_id: None }))
    };
    by_members(|user| &user.group_ids).into_iter().filter_map(pair).collect()
}
