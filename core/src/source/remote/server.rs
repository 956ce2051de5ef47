//! A server, with a session that is kept between requests and renewed after a fault.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::address::{Address, Protocol};
use super::fault::{Fault, retry};
use super::{Place, azure, ftp, http, s3, sftp};

/// Well within the hour for which an assumed role's keys last.
const SESSION_LIFE: Duration = Duration::from_secs(30 * 60);

pub(super) struct Server {
    pub address: Address,
    idle: Mutex<Option<Session>>,
}

struct Session {
    place: Box<dyn Place>,
    opened: Instant,
}

impl Server {
    pub fn new(address: Address) -> Self {
        Self { address, idle: Mutex::default() }
    }

    /// Makes a request, again after a passing fault. Requests at the same time get a session each.
    pub fn ask<T>(&self, mut request: impl FnMut(&mut dyn Place) -> Result<T, Fault>) -> Result<T, Fault> {
        retry(self.address.timeout, || {
            let idle = self.idle().take().filter(|session| session.opened.elapsed() < SESSION_LIFE);
            let mut session = idle.map_or_else(|| self.connect(), Ok)?;
            let answer = request(&mut *session.place)?;
            *self.idle() = Some(session);
            Ok(answer)
        })
    }

    fn connect(&self) -> Result<Session, Fault> {
        let address = &self.address;
        let place: Box<dyn Place> = match address.protocol {
            Protocol::S3 => Box::new(s3::connect(address)?),
            Protocol::Azure => Box::new(azure::connect(address)?),
            Protocol::Http => Box::new(http::connect(address)?),
            Protocol::Sftp => Box::new(sftp::connect(address)?),
            Protocol::Ftp => Box::new(ftp::connect(address)?),
        };
        Ok(Session { place, opened: Instant::now() })
    }

    fn idle(&self) -> MutexGuard<'_, Option<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
