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
use crate::{Error, ErrorKind, Mode, Report, Result, Status};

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
                    Err(error) if duty.once => lookout.give_up(error),
                    Err(error) => duty.endure(error, &mut lookout.retry)?,
                }
            }
            if duty.once && lookouts.iter().all(|lookout| lookout.files.values().all(|file| file.is_done)) {
                let mut troubles = lookouts.into_iter().filter_map(|lookout| lookout.left_undone);
                let first = troubles.next();
                troubles.for_each(|error| duty.log.trouble(error.message()));
                return first.map_or(Ok(()), Err);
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
    /// With `once`, nothing is tried again: why something is left for the next run, and whether all the rest is.
    left_undone: Option<Error>,
    has_given_up: bool,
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
            left_undone: None,
            has_given_up: false,
        })
    }

    fn is_due(&self) -> bool {
        // A file that is being written stirs the folder without a pause.
        let is_stirred = || self.last_round.elapsed() >= self.settle / 4 && self.stirred.swap(false, Relaxed);
        !self.has_given_up && self.retry.remaining().is_zero() && (is_stirred() || Instant::now() >= self.next_round)
    }

    fn give_up(&mut self, error: Error) {
        (self.left_undone, self.has_given_up) = (Some(error), true);
        self.files.clear();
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
            let Some(error) = failure else {
                file.is_done = true;
                continue;
            };
            file.holds_others = error.kind() == ErrorKind::Target || feed.spec.mode.is_keyed();
            match (self.duty.once, file.holds_others) {
                (true, true) => return Err(error),
                (true, false) => (file.is_done, self.left_undone) = (true, Some(error)),
                (false, true) => {
                    file.retry.put_off(&error, TARGET_PAUSE);
                    break;
                }
                (false, false) => file.retry.put_off(&error, FILE_PAUSE),
            }
        }
        Ok(())
    }
}

/// Deals with one file for good, or gives the failure of a load that is worth another try.
fn take(db: &mut dyn Database, feed: &Feed, input: &Input, arrival: &Arrival, duty: Duty) -> Result<Option<Error>> {
    let (fate, mode) = (arrival.fate(db)?, feed.spec.mode);
    // A second chance must not undo what later files have merged.
    let needs_newest = mode.removes_rows() || (mode == Mode::Merge && fate.is_some());
    match fate {
        Some(Fate::Loaded) => {
            // An earlier watcher was stopped between the commit and the move.
            if let Some(Err(error)) = feed.archive_dir(input).map(|dir| input.archive(dir, Timestamp::now())) {
                duty.log.trouble(error.message());
            }
        }
        Some(Fate::Refused { by_this_spec: true } | Fate::Outdated) => {}
        _ if needs_newest && arrival.is_outdated(db)? => {
            arrival.record(db, Fate::Outdated, None)?;
            let message = "not loaded: it is older than the last file loaded".to_owned();
            let (files, table) = (vec![input.name().to_owned()], feed.spec.table.clone());
            duty.log.load(feed.name(), &Report { status: Status::Skipped, message, files, table, ..Report::default() });
        }
        _ => match feed.load(duty, input, |db, report| arrival.record(db, Fate::Loaded, Some(&report.load_id))) {
            Ok(_) => {}
            Err(error) if error.blames_rows() => {
                arrival.record(db, Fate::Refused { by_this_spec: true }, Some(&error.report().load_id))?;
            }
            Err(error) => return Ok(Some(error)),
        },
    }
    Ok(None)
}
