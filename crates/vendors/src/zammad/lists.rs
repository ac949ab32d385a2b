//! Paging through Zammad's lists and searches.

use desk::{Call, Result};
use serde::Deserialize;

use super::Zammad;
use super::wire::Record;
use crate::client::scan::{self, Batch, List};
use crate::client::{Request, Response};

pub(super) const SEARCH_PAGE: u64 = 200;
const LIST_PAGE: u64 = 1000;
/// Zammad cuts a page's size unasked, but no list's below this. Only a shorter page is surely the last.
pub(super) const SMALLEST_CLAMP: usize = 100;

#[derive(Deserialize)]
#[serde(bound = "T: Record")]
struct Counted<T> {
    #[serde(default = "Vec::new")]
    records: Vec<T>,
    total_count: u64,
}

/// A bare array, or from 6.5 the records with the total that was asked for.
pub(super) fn batch<T: Record>(response: &Response) -> Result<Batch<T>> {
    if response.body.trim_ascii_start().starts_with(b"[") {
        let items: Vec<T> = response.json()?;
        return Ok(Batch { more: Some(items.len() >= SMALLEST_CLAMP), items, total: None });
    }
    let Counted { records, total_count } = response.json()?;
    Ok(Batch { items: records, total: Some(total_count), more: None })
}

pub(super) fn is_whole<T>(first: &Batch<T>) -> bool {
    first.total.map_or(first.more == Some(false), |total| total <= first.items.len() as u64)
}

impl Zammad {
    /// Every record of a plain list.
    pub(super) async fn list<T: Record>(&self, call: &Call, request: Request) -> Result<Vec<T>> {
        scan::all(&self.client, call, list_of(request.query("per_page", LIST_PAGE))).await
    }

    pub(super) async fn search_page<T: Record>(
        &self,
        call: &Call,
        search: &Request,
        page: u64,
    ) -> Result<Batch<T>> {
        batch(&self.client.send(call, by_id(search).query("page", page)).await?)
    }

    pub(super) async fn search_all<T: Record>(&self, call: &Call, search: &Request) -> Result<Vec<T>> {
        scan::all(&self.client, call, list_of(by_id(search))).await
    }
}

fn list_of<T: Record>(request: Request) -> List<T> {
    List { request, known_pages: 1, parse: batch, id: T::id }
}

/// A search in full pages, in the order of ids. `expand` gives old and new desks the same rows.
fn by_id(search: &Request) -> Request {
    let request = search.clone().query("expand", true).query("with_total_count", true);
    request.query("sort_by", "id").query("order_by", "desc").query("per_page", SEARCH_PAGE)
}
