//! Every ticket of a query, with the tags that lists do not carry.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use desk::{Call, Coverage, Extra, Extras, Id, Period, Query, Result, Ticket, Visit};
use futures::future::try_join_all;

use super::condition::Condition;
use super::errors::if_allowed;
use super::selection::{Ids, MOST_IDS, Selection, when};
use super::{Zammad, reach, wire};
use crate::client::{Request, scan};

/// Each tag is a search of its own.
const MOST_TAGS: usize = 200;
/// Pages read at once where no total says how many there are.
const WAVE: u64 = 6;

impl Zammad {
    pub(super) async fn scan_matches(
        &self,
        call: &Call,
        query: &Query,
        extras: Extras,
        visit: Visit<'_>,
    ) -> Result<Coverage> {
        let (setup, Selection { condition, partial }) =
            tokio::try_join!(self.setup(call), self.select(call, query))?;
        let partial = partial.or_else(|| reach::blind_spot(&setup, query));
        let mut coverage = Coverage { partial, missing: vec![] };
        if extras.metrics {
            coverage.missing.push((Extra::Satisfaction, "Zammad has no satisfaction ratings.".into()));
        }
        if condition.is_impossible() {
            return Ok(coverage);
        }
        let mut tags =
            match when(extras.tags.then_some(&condition), |condition| self.tags_of(call, condition)).await? {
                Some(Ok(tags)) => tags,
                Some(Err(reason)) => {
                    coverage.missing.push((Extra::Tags, reason));
                    HashMap::new()
                }
                None => HashMap::new(),
            };
        let search = condition.request();
        let has_totals = AtomicBool::new(true);
        let fetch = async |page: u64| {
            let scan::Batch { items, total, more } = match has_totals.load(Relaxed) {
                true => self.search_page(call, &search, page).await?,
                false => self.wave(call, &search, 2 + page.saturating_sub(2) * WAVE).await?,
            };
            has_totals.store(total.is_some(), Relaxed);
            let setup = self.setup_for(call, &items).await?;
            let items = items.into_iter().map(|row| self.ticket_from(&setup, row)).collect();
            Ok(scan::Batch { items, total, more })
        };
        let hand_on = |ticket: Ticket| {
            if query.admits(&ticket) {
                visit(Ticket { tags: tags.remove(&ticket.id).unwrap_or_default(), ..ticket });
            }
        };
        let cut_short =
            scan::pages(call, Period::default(), None, |_, page| fetch(page), |ticket| ticket.id, hand_on)
                .await?;
        coverage.partial = cut_short.or(coverage.partial);
        Ok(coverage)
    }

    /// [`WAVE`] pages as one.
    async fn wave(&self, call: &Call, search: &Request, first: u64) -> Result<scan::Batch<wire::Ticket>> {
        let pages =
            try_join_all((first..first + WAVE).map(|page| self.search_page(call, search, page))).await?;
        let more = pages.last().and_then(|last| last.more);
        Ok(scan::Batch { items: pages.into_iter().flat_map(|page| page.items).collect(), total: None, more })
    }

    /// The tags of every ticket that matches, or why they cannot be had.
    async fn tags_of(
        &self,
        call: &Call,
        condition: &Condition,
    ) -> Result<Result<HashMap<Id, Vec<String>>, String>> {
        let names = if_allowed(self.tags_like(call, "").await)?;
        let Some(names) = names.filter(|names| names.len() <= MOST_TAGS) else {
            return Ok(Err(format!(
                "Zammad's lists carry no tags, and this desk's are hidden or more than {MOST_TAGS}. Filter by one tag."
            )));
        };
        let tagged = async |name: &String| {
            let search = condition.clone().tagged(std::slice::from_ref(name)).request();
            let first = self.search_page::<wire::Key>(call, &search, 1).await?;
            if first.total > Some(MOST_IDS) {
                let reason = format!(
                    "Zammad's tags take a search each, and one is on more than {MOST_IDS} of these tickets."
                );
                return Ok(Ids { ids: Default::default(), partial: Some(reason) });
            }
            self.ids(call, &search, Some(first)).await
        };
        let mut tags: HashMap<Id, Vec<String>> = HashMap::new();
        // A few at a time, so that other calls get their turn.
        for names in names.chunks(16) {
            if let Some(reason) = call.must_stop() {
                return Ok(Err(format!("Zammad's tags take a search each, and the call {reason}.")));
            }
            for (name, found) in names.iter().zip(try_join_all(names.iter().map(&tagged)).await?) {
                if let Some(reason) = found.partial {
                    return Ok(Err(reason));
                }
                for id in found.ids {
                    tags.entry(id).or_default().push(text::visible(name).into_owned());
                }
            }
        }
        Ok(Ok(tags))
    }
}
