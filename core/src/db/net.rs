//! What the network drivers share: their time limits, and a runtime to block on.

use std::time::Duration;

use crate::{Control, Error, Result};

/// How long a server has to accept a connection and its login.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// How long a statement waits for a lock that another session holds. Drivers set it on each connection.
pub(super) const STATEMENT_LOCK_TIMEOUT: Duration = Duration::from_secs(600);

const CANCEL_POLL: Duration = Duration::from_millis(100);

/// The async runtime of one connection. A shared one would not survive `fork`.
///
/// It has one thread of its own, so spawned tasks keep the socket busy while the caller waits for rows.
pub(super) struct Runtime {
    tokio: tokio::runtime::Runtime,
    control: Control,
}

impl Runtime {
    pub fn new(control: &Control) -> Result<Self> {
        let tokio = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let tokio = tokio.map_err(|error| Error::target(format!("cannot start a network thread: {error}")))?;
        Ok(Self { tokio, control: control.clone() })
    }

    /// Waits for `work`, or gives it up when the call is cancelled.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.tokio.block_on(async {
            tokio::select! {
                biased;
                error = self.cancelled() => Err(error),
                value = work => Ok(value),
            }
        })
    }

    /// Waits for work that must not be given up halfway, such as a commit.
    pub fn finish<T>(&self, work: impl Future<Output = T>) -> T {
        self.tokio.block_on(work)
    }

    async fn cancelled(&self) -> Error {
        loop {
            if let Err(error) = self.control.proceed() {
                return error;
            }
            tokio::time::sleep(CANCEL_POLL).await;
        }
    }
}
