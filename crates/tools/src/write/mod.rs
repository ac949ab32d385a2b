//! Plans: what a write tool returns instead of writing.

mod check;
mod create;
pub mod describe;
mod edit;
mod fate;
mod message;
mod read_back;
mod tickets;
mod undo;

use async_trait::async_trait;
use desk::{Id, Writer};
use serde_json::Value;

pub use check::can_change;
pub use create::{CLOCK_SKEW, CreatePlan, SAME_MOMENT};
pub use edit::Edit;
pub use fate::{Fate, by_fate};
pub use message::{copies, message, note, subject};
pub use read_back::{SETTLING_TIME, without_retry_advice};
pub use tickets::{Item, TicketsPlan};
pub use undo::{Reversal, TicketUndo};

use crate::Effects;
use crate::context::Context;
pub use crate::privacy::{Readers, Shown};

/// A write, worked out to the last value. It is made twice, for the preview and for the confirmed
/// call, and is sent only if both have the same [`Plan::promise`] and [`Plan::basis`].
#[async_trait]
pub trait Plan: Send + Sync {
    fn effects(&self) -> Effects;

    /// For a refusal, where the effects would surprise.
    fn why_these_effects(&self) -> Option<String> {
        None
    }

    /// In words: old and new values, who will be mailed, what cannot be undone. No relative times.
    fn preview(&self) -> String;

    /// The part of the preview that must still hold. The rest may tell of things that the write leaves alone.
    fn promise(&self) -> String {
        self.preview()
    }

    /// What else must still hold when the yes comes.
    fn basis(&self) -> Value;

    /// The texts that customers may come to see, each with its readers; `Some` of none for a write
    /// that only staff see. A placeholder is restored there only if its readers have seen the value.
    /// A plan that does not say gets none restored.
    fn shown(&self) -> Option<Vec<Shown>> {
        None
    }

    /// The id and number of each ticket that it changes.
    fn tickets(&self) -> Vec<(Id, String)> {
        Vec::new()
    }

    /// Stored before anything is sent, so that even a killed write can be undone.
    fn undo(&self) -> Vec<TicketUndo> {
        Vec::new()
    }

    /// Sends the write and finds out what happened. `key` is unique to it.
    async fn apply(&self, cx: &Context, writer: &dyn Writer, key: &str) -> Report;
}

/// What happened, by the desk's own account.
#[derive(Default)]
pub struct Report {
    /// For each ticket by its number; for a change without tickets, one with an empty number.
    pub fates: Vec<(String, Fate)>,
    pub body: Value,
    /// What was, or may have been, changed.
    pub undo: Vec<TicketUndo>,
}

impl Report {
    pub fn fate(&self) -> Fate {
        Fate::of_all(self.fates.iter().map(|(_, fate)| *fate))
    }
}
