//! Telling a webhook how a load ended.

use crate::{Report, Result};

/// Posts the report, less the `errors`, which hold cells.
#[cfg(feature = "remote")]
pub(crate) fn send(url: &str, report: &Report) -> Result<()> {
    const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);

    crate::source::post_json(url, &report.without_errors().to_string(), TIMEOUT)
}

#[cfg(not(feature = "remote"))]
pub(crate) fn send(_url: &str, _report: &Report) -> Result<()> {
    Err(crate::Error::spec("this build cannot notify; it needs the feature `remote`"))
}
