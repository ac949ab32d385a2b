//! The text of attachments, kept in memory for a while so that a later page costs no download.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use desk::{Attachment, Id};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use super::MB;

/// The running program must answer this argument with [`extract::serve_child`].
pub const READER_COMMAND: &str = "read-attachment";
/// For all callers together.
const CAPACITY: u64 = 192 * MB;
const LIFETIME: Duration = Duration::from_secs(10 * 60);

/// The caller, the desk, the file's id and its size.
type Key = (String, String, Id, Option<u64>);

#[derive(Clone, Default)]
pub struct Texts(Arc<OnceLock<Cache<Key, Arc<String>>>>);

/// One caller's share of [`Texts`], on one desk.
pub struct CallerTexts {
    all: Texts,
    caller: String,
    desk: String,
}

impl Texts {
    pub fn of(&self, caller: &str, desk: &str) -> CallerTexts {
        CallerTexts { all: self.clone(), caller: caller.into(), desk: desk.into() }
    }

    fn cache(&self) -> &Cache<Key, Arc<String>> {
        self.0.get_or_init(|| {
            Cache::builder()
                .weigher(|_, text: &Arc<String>| text.capacity().try_into().unwrap_or(u32::MAX))
                .max_capacity(CAPACITY)
                // The default policy may turn away the very file that is being paged.
                .eviction_policy(EvictionPolicy::lru())
                .time_to_idle(LIFETIME)
                .build()
        })
    }
}

impl CallerTexts {
    pub(super) fn get(&self, file: &Attachment) -> Option<Arc<String>> {
        self.all.cache().get(&self.key(file))
    }

    pub(super) fn keep(&self, file: &Attachment, text: Arc<String>) {
        self.all.cache().insert(self.key(file), text);
        self.all.cache().run_pending_tasks();
    }

    fn key(&self, file: &Attachment) -> Key {
        (self.caller.clone(), self.desk.clone(), file.id, file.size)
    }
}

/// Reads the file in a child process, where a bad one can do no harm.
pub async fn extract(file: &Attachment, bytes: &[u8]) -> Result<String, extract::Error> {
    // On Linux this name outlives an upgrade that replaces the program's file.
    let running = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
    let program = running
        .map_or_else(std::env::current_exe, Ok)
        .map_err(|error| extract::Error::Reader(error.to_string()))?;
    let child =
        extract::Child { program: &program, args: &[READER_COMMAND], time_limit: extract::TIME_LIMIT };
    extract::isolated(child, &file.name, file.content_type.as_deref(), bytes).await
}
