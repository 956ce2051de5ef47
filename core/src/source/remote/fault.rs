//! Why a request failed, and whether it is worth another try.

use std::error::Error as StdError;
use std::fmt::{self, Display};
use std::time::{Duration, Instant};
use std::{io, iter, thread};

use reqwest::StatusCode;

const MAX_RETRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// A failed request. Its text holds no URL, since a URL's query can be a secret.
#[derive(Debug)]
pub(super) enum Fault {
    /// The network failed, or the server is busy.
    Passing(String),
    /// The same request would fail again.
    Lasting(String),
    /// The file is no longer the one that was found.
    Changed,
}

impl Fault {
    pub fn lasting(reason: impl Display) -> Self {
        Self::Lasting(reason.to_string())
    }

    pub fn stalled() -> Self {
        Self::Passing("timed out waiting for the server".to_owned())
    }

    /// Tells only the innermost cause: it says the most, and the outer ones quote the URL.
    pub fn network(error: &(dyn StdError + 'static)) -> Self {
        Self::Passing(causes(error).last().unwrap_or(error).to_string())
    }

    pub fn status(status: StatusCode, code: Option<&str>) -> Self {
        let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
        let reason = format!("the server answered {status}{code}");
        match status.as_u16() {
            301 => Self::Lasting(format!("{reason}; check the region and the address")),
            401 | 403 => Self::Lasting(format!("{reason}; check the credentials and what they may do")),
            408 | 429 | 500.. => Self::Passing(reason),
            _ => Self::Lasting(reason),
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passing(reason) | Self::Lasting(reason) => f.write_str(&reason.replace(char::is_control, " ")),
            Self::Changed => f.write_str("it changed while it was being loaded"),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => Self::stalled(),
            _ => Self::network(&error),
        }
    }
}

/// The error, then what caused it, and so on.
pub(super) fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

/// Repeats a request after passing faults: a few times if they come at once, and once after a whole `timeout`.
pub(super) fn retry<T>(timeout: Duration, mut request: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
    let started = Instant::now();
    for retries in 0..MAX_RETRIES {
        match request() {
            Err(Fault::Passing(_)) if started.elapsed() < 2 * timeout => thread::sleep(FIRST_PAUSE * (1 << retries)),
            outcome => return outcome,
        }
    }
    request()
}
