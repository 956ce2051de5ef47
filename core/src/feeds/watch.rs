//! Loading files as they arrive.
//!
//! Each round lists a feed's path afresh, so that no event is relied on: events only bring the next round forward.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use super::arrivals::{Arrival, Fate};
use super::feed::Feed;
use super::specs::{names_key, open_spec};
use super::turn;
use super::unattended::{Duty, Retry, TARGET_PAUSE, TICK};
use crate::db::{self, Database, Target};
use crate::sink;
use crate::source::{Input, Stamp};
use crate::{Error, ErrorKind, Report, Result, Status};

/// The longest pause before a file that could not be read is tried again.
const FILE_PAUSE: Duration = Duration::from_secs(3600);

/// Loads each file at the specs' paths once it has not changed for `settle`, until the duty's control is cancelled.
pub(crate) fn watch(specs: &[String], settle: Duration, duty: Duty) -> Result<()> {
    if duty.options.mended {
        return Err(Error::spec("watch passes over rejects files; load them with `fastload load --mended`"));
    }
    duty.until_stopped(|| {
        let mut lookouts = specs.iter().map(|spec| Lookout::start(spec, settle, duty)).collect::<Result<Vec<_>>>()?;
        loop {
            for lookout in lookouts.iter_mut().filter(|lookout| lookout.is_due()) {
                match lookout.round() {
                    Ok(()) => lookout.retry = Retry::default(),
                    Err(error) => duty.endure(error, &mut lookout.retry)?,
                }
            }
            if duty.once && lookouts.iter().all(|lookout| lookout.files.values().all(|file| file.is_done)) {
                return Ok(());
            }
            duty.sleep(TICK)?;
        }
    })
}

/// The watch over one spec.
struct Lookout<'a> {
    spec: &'a str,
    settle: Duration,
    duty: Duty<'a>,
    /// The spec and the target that `files` were judged by.
    edition: Option<(String, Target)>,
    /// Only the files that are there now, by name.
    files: HashMap<String, Sighting>,
    last_round: Instant,
    next_round: Instant,
    retry: Retry,
    events: Option<(PathBuf, RecommendedWatcher)>,
    stirred: Arc<AtomicBool>,
}

struct Sighting {
    stamp: Option<Stamp>,
    /// When it will have been unchanged for long enough.
    settled: Instant,
    retry: Retry,
    /// Later files must wait until this one has loaded.
    holds_others: bool,
    is_done: bool,
}

impl Sighting {
    fn wait(&self, now: Instant) -> Duration {
        self.settled.saturating_duration_since(now).max(self.retry.remaining())
    }
}

impl<'a> Lookout<'a> {
    /// Fails for what waiting would not mend.
    fn start(spec: &'a str, settle: Duration, duty: Duty<'a>) -> Result<Self> {
        if names_key(spec) {
            Target::named(duty.options.to.as_deref())?.map(|store| duty.start(&store)).transpose()?;
        }
        duty.start(&Feed::new(open_spec(spec, duty.options)?, duty.options)?.target)?;
        Ok(Self {
            spec,
            settle,
            duty,
            edition: None,
            files: HashMap::new(),
            last_round: Instant::now(),
            next_round: Instant::now(),
            retry: Retry::default(),
            events: None,
            stirred: Arc::default(),
        })
    }

    fn is_due(&self) -> bool {
        // A file that is being written stirs the folder without a pause.
        let is_stirred = || self.last_round.elapsed() >= self.settle / 4 && self.stirred.swap(false, Relaxed);
        self.retry.remaining().is_zero() && (is_stirred() || Instant::now() >= self.next_round)
    }

    fn round(&mut self) -> Result<()> {
        (self.last_round, self.next_round) = (Instant::now(), Instant::now());
        let feed = Feed::new(open_spec(self.spec, self.duty.options)?, self.duty.options)?;
        let edition = Some((feed.edition(), feed.target.clone()));
        if self.edition != edition {
            self.edition = edition;
            self.files.clear();
        }
        self.listen(&feed);
        let ready = self.look(&feed)?;
        if !ready.is_empty() {
            let mut db = db::connect(&feed.target, self.duty.control)?;
            let table_key = sink::table_of(&mut *db, &feed.spec)?.key();
            let take_all = |db: &mut dyn Database| self.take_all(db, &feed, &table_key, &ready);
            if turn::if_free(&mut *db, &feed.target, &format!("watch {table_key}"), take_all)?.is_none() {
                self.next_round = Instant::now() + self.duty.poll;
                return Ok(());
            }
        }
        let now = Instant::now();
        let waiting = self.files.values().filter(|file| !file.is_done);
        let held = waiting.clone().filter(|file| file.holds_others).map(|file| file.wait(now)).min();
        let soonest = held.or_else(|| waiting.map(|file| file.wait(now)).min());
        self.next_round = now + soonest.unwrap_or(Duration::MAX).min(self.duty.poll);
        Ok(())
    }

    /// Asks for the folder's events. Where there are none, polling still finds every file.
    fn listen(&mut self, feed: &Feed) {
        let folder = feed.folder();
        if folder.as_ref() == self.events.as_ref().map(|(folder, _)| folder) {
            return;
        }
        let stirred = self.stirred.clone();
        let on_event = move |event: notify::Result<Event>| {
            // Listing the folder is itself an access.
            stirred.fetch_or(!event.is_ok_and(|event| event.kind.is_access()), Relaxed);
        };
        let depth = if feed.is_deep() { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        self.events = folder.and_then(|folder| {
            let mut watcher = notify::recommended_watcher(on_event).ok()?;
            watcher.watch(&folder, depth).ok()?;
            Some((folder, watcher))
        });
    }

    /// Lists the path, and gives the files whose turn has come, oldest first.
    fn look(&mut self, feed: &Feed) -> Result<Vec<Input>> {
        let began = Instant::now();
        let mut inputs = feed.files()?;
        let settled = Instant::now() + self.settle;
        let mut before = std::mem::take(&mut self.files);
        for input in &inputs {
            let stamp = input.stamp().cloned();
            let unchanged = before.remove(input.name()).filter(|file| file.stamp == stamp);
            let new = Sighting { stamp, settled, retry: Retry::default(), holds_others: false, is_done: false };
            self.files.insert(input.name().to_owned(), unchanged.unwrap_or(new));
        }
        inputs.retain(|input| !self.files[input.name()].is_done);
        inputs.sort_by_key(|input| input.stamp().and_then(|stamp| stamp.modified));
        let mut ready = Vec::new();
        for input in inputs {
            let file = &self.files[input.name()];
            if file.wait(began).is_zero() {
                ready.push(input);
            } else if file.holds_others {
                break;
            }
        }
        Ok(ready)
    }

    fn take_all(&mut self, db: &mut dyn Database, feed: &Feed, table_key: &str, ready: &[Input]) -> Result<()> {
        let edition = feed.edition();
        for input in ready {
            self.duty.control.proceed()?;
            let failure = take(db, feed, input, &Arrival::new(input, table_key, &edition), self.duty)?;
            let file = self.files.get_mut(input.name()).expect("every ready file has been sighted");
            match failure {
                None => file.is_done = true,
                Some(error) if self.duty.once => return Err(error),
                Some(error) => {
                    file.holds_others = error.kind() == ErrorKind::Target || feed.spec.mode.is_keyed();
                    file.retry.put_off(&error, if file.holds_others { TARGET_PAUSE } else { FILE_PAUSE });
                    if file.holds_others {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Deals with one file for good, or gives the failure of a load that is worth another try.
fn take(db: &mut dyn Database, feed: &Feed, input: &Input, arrival: &Arrival, duty: Duty) -> Result<Option<Error>> {
    match arrival.fate(db)? {
        Some(Fate::Loaded) => {
            // An earlier watcher was stopped between the commit and the move.
            if let Some(Err(error)) = feed.archive_dir(input).map(|dir| input.archive(dir, Timestamp::now())) {
                duty.log.trouble(error.message());
            }
        }
        Some(Fate::Refused | Fate::Outdated) => {}
        None if feed.spec.mode.removes_rows() && arrival.is_outdated(db)? => {
            arrival.record(db, Fate::Outdated, None)?;
            let message = "not loaded: it is older than the last file loaded".to_owned();
            let (files, table) = (vec![input.name().to_owned()], feed.spec.table.clone());
            duty.log.load(feed.name(), &Report { status: Status::Skipped, message, files, table, ..Report::default() });
        }
        None => match feed.load(duty, input, |db, report| arrival.record(db, Fate::Loaded, Some(&report.load_id))) {
            Ok(_) => {}
            Err(error) if error.blames_rows() => arrival.record(db, Fate::Refused, Some(&error.report().load_id))?,
            Err(error) => return Ok(Some(error)),
        },
    }
    Ok(None)
}
