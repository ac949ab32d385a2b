//! One caller's caches. They are plain locks: a hosted server has several for each of hundreds of
//! callers, and a concurrent cache takes tens of kilobytes even when empty.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use desk::{Call, Error, Id, Named, Result};

const LIFETIME: Duration = Duration::from_secs(5 * 60);
/// A record that names something deleted misses at every read; this keeps that from costing a reload each time.
const MISS_PAUSE: Duration = Duration::from_secs(10);
const MOST_RECORDS: usize = 10_000;

/// A slow-changing value. Concurrent calls share one load, and a failure is not kept.
pub struct Cached<T> {
    slot: Mutex<Option<(Instant, Arc<T>)>>,
    /// Held during a load. It has the last failure, for those who waited for that load.
    loading: tokio::sync::Mutex<Option<(Instant, Error)>>,
    /// It varies, so that callers who came together, as after a restart, do not all reload together.
    lifetime: Duration,
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        let lifetime = LIFETIME.mul_f64(rand::random_range(0.8..1.0));
        Self { slot: Mutex::default(), loading: tokio::sync::Mutex::default(), lifetime }
    }
}

impl<T: Send + Sync + 'static> Cached<T> {
    /// Not `async`, so that `load`, which is large and seldom run, is no part of every caller's future.
    pub fn get(&self, load: impl Future<Output = Result<T>>) -> impl Future<Output = Result<Arc<T>>> {
        let load = Box::pin(load);
        async move {
            if let Some(value) = self.peek().await {
                return Ok(value);
            }
            let asked = Instant::now();
            let mut failure = self.loading.lock().await;
            if let Some(value) = self.peek().await {
                return Ok(value);
            }
            if let Some((_, error)) = failure.as_ref().filter(|(failed, _)| *failed > asked) {
                return Err(error.clone());
            }
            let value = load.await.inspect_err(|error| *failure = Some((Instant::now(), error.clone())))?;
            Ok(locked(&self.slot).insert((Instant::now(), Arc::new(value))).1.clone())
        }
    }

    /// Loaded during this call: for a name that the caller gave and the cached value lacks.
    pub async fn fresh(&self, call: &Call, load: impl Future<Output = Result<T>>) -> Result<Arc<T>> {
        self.forget_if(|loaded| loaded < call.started());
        self.get(load).await
    }

    /// Loaded in the last seconds: for an id that a record holds and the cached value lacks.
    pub async fn recent(&self, load: impl Future<Output = Result<T>>) -> Result<Arc<T>> {
        self.forget_if(|loaded| loaded.elapsed() > MISS_PAUSE);
        self.get(load).await
    }

    /// The value if it is there, without loading it.
    pub async fn peek(&self) -> Option<Arc<T>> {
        self.forget_if(|loaded| loaded.elapsed() > self.lifetime);
        locked(&self.slot).as_ref().map(|(_, value)| value.clone())
    }

    pub async fn forget(&self) {
        self.forget_if(|_| true);
    }

    fn forget_if(&self, too_old: impl Fn(Instant) -> bool) {
        locked(&self.slot).take_if(|(loaded, _)| too_old(*loaded));
    }
}

/// Records that were seen in the last minutes.
pub struct Remembered<T>(Mutex<BTreeMap<Id, (Instant, T)>>);

impl<T> Default for Remembered<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Remembered<T> {
    pub fn get(&self, id: &Id) -> Option<T> {
        locked(&self.0)
            .get(id)
            .filter(|(seen, _)| seen.elapsed() <= LIFETIME)
            .map(|(_, record)| record.clone())
    }

    /// The company whose whole name is `typed`, for a desk on which no two have the same name.
    /// A number may also be an id, so it settles nothing.
    pub fn called(&self, typed: &str, name: impl Fn(&T) -> Option<&str>) -> Option<Named> {
        let typed = Some(typed.trim()).filter(|typed| !typed.bytes().all(|byte| byte.is_ascii_digit()))?;
        let records = locked(&self.0);
        let fitting = records.iter().filter(|(_, (_, record))| name(record) == Some(typed));
        let (id, (seen, _)) = fitting.max_by_key(|(_, (seen, _))| *seen)?;
        (seen.elapsed() <= LIFETIME).then(|| Named::new(*id, typed))
    }

    pub fn contains_key(&self, id: &Id) -> bool {
        self.get(id).is_some()
    }

    /// When it is full, the older half goes.
    pub fn insert(&self, id: Id, record: T) {
        let mut records = locked(&self.0);
        if records.len() >= MOST_RECORDS {
            let mut times: Vec<Instant> = records.values().map(|(seen, _)| *seen).collect();
            let middle = *times.select_nth_unstable(MOST_RECORDS / 2).1;
            records.retain(|_, (seen, _)| *seen > middle);
        }
        records.insert(id, (Instant::now(), record));
    }

    pub fn invalidate(&self, id: &Id) {
        locked(&self.0).remove(id);
    }

    pub fn invalidate_all(&self) {
        locked(&self.0).clear();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test]
    async fn waiting_calls_share_a_load_and_its_failure_but_later_ones_try_again() {
        let (cached, loads) = (Cached::default(), Cell::new(0));
        let load = async |outcome: Result<u8>| {
            loads.set(loads.get() + 1);
            tokio::time::sleep(Duration::from_millis(20)).await;
            outcome
        };
        let (first, second) =
            tokio::join!(cached.get(load(Err(Error::local("down")))), cached.get(load(Ok(1))));
        assert!(first.is_err() && second.is_err());
        let (first, second) = tokio::join!(cached.get(load(Ok(2))), cached.get(load(Ok(3))));
        assert_eq!((*first.unwrap(), *second.unwrap(), loads.get()), (2, 2, 2));
    }

    #[test]
    fn a_full_memory_keeps_the_newest_records() {
        let (remembered, last) = (Remembered::default(), MOST_RECORDS as Id);
        (0..=last).for_each(|id| remembered.insert(id, ()));
        assert_eq!([0, last].map(|id| remembered.contains_key(&id)), [false, true]);
    }
}
