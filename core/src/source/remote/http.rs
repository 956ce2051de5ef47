//! One file behind a web address. Only GET is used, since a signed URL allows nothing else.

use std::time::Duration;

use bytes::Buf;
use jiff::fmt::rfc2822;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_TYPE, ETAG, LAST_MODIFIED, RANGE};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, RequestBuilder, Response, StatusCode};
use tokio::runtime::Runtime;
use url::Url;

use super::address::{Address, Protocol};
use super::fault::retry;
use super::{Consumer, Entry, Fault, Place, runtime};
use crate::source::Stamp;
use crate::{Error, Result};

pub(super) struct Web {
    url: Url,
    client: Client,
    runtime: Runtime,
}

pub(super) fn connect(address: &Address) -> Result<Web, Fault> {
    let builder = client().connect_timeout(address.timeout).read_timeout(address.timeout);
    // No Referer, or a redirect would pass a signed query on to the next server.
    let client = builder.https_only(address.url.scheme() == "https").referer(false).build()?;
    Ok(Web { url: address.url.clone(), client, runtime: runtime()? })
}

/// Posts JSON. A failure names only the host, since a webhook's path is its password.
pub(crate) fn post_json(url: &str, body: &str, timeout: Duration) -> Result<()> {
    let address = Address::parse(url).ok().filter(|address| address.protocol == Protocol::Http);
    let address = address.ok_or_else(|| Error::spec("notify must be an http:// or https:// URL"))?;
    let posted = retry(timeout, || {
        // A redirect would turn the POST into a GET, and pass for success.
        let client = client().timeout(timeout).redirect(Policy::none()).build()?;
        let request = client.post(address.url.clone()).header(CONTENT_TYPE, "application/json").body(body.to_owned());
        runtime()?.block_on(send(request)).map(drop)
    });
    posted.map_err(|fault| Error::target(format!("cannot notify {}: {fault}", address.name(""))))
}

fn client() -> ClientBuilder {
    Client::builder().user_agent(concat!("fastload/", env!("CARGO_PKG_VERSION")))
}

async fn send(request: RequestBuilder) -> Result<Response, Fault> {
    let response = request.send().await?;
    if response.status().is_success() { Ok(response) } else { Err(Fault::status(response.status(), None)) }
}

impl Web {
    fn get(&self) -> RequestBuilder {
        self.client.get(self.url.clone()).header(ACCEPT_ENCODING, "identity")
    }
}

impl Place for Web {
    fn stat(&mut self, _: &str) -> Result<Option<Stamp>, Fault> {
        let response = self.runtime.block_on(send(self.get()))?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let stamp = Stamp {
            size: response.content_length(),
            modified: header(LAST_MODIFIED).and_then(|date| rfc2822::parse(date).ok()).map(|date| date.timestamp()),
            tag: header(ETAG).map(str::to_owned),
        };
        // The connection closes, and the server stops sending, only while the runtime runs.
        drop(response);
        self.runtime.block_on(tokio::task::yield_now());
        Ok(Some(stamp))
    }

    fn list(&mut self, _: &str) -> Result<Vec<Entry>, Fault> {
        Err(Fault::lasting("HTTP has no folders"))
    }

    fn fetch(&mut self, _: &str, offset: u64, consume: Consumer) -> Result<(), Fault> {
        let request = if offset > 0 { self.get().header(RANGE, format!("bytes={offset}-")) } else { self.get() };
        self.runtime.block_on(async {
            let mut response = send(request).await?;
            // A server that knows no ranges starts over.
            let mut repeated = if response.status() == StatusCode::PARTIAL_CONTENT { 0 } else { offset };
            while let Some(mut bytes) = response.chunk().await? {
                let skipped = repeated.min(bytes.len() as u64);
                bytes.advance(skipped as usize);
                repeated -= skipped;
                consume(bytes)?;
            }
            Ok(())
        })
    }

    fn rename(&mut self, _: &str, _: &Stamp, _: &str) -> Result<(), Fault> {
        Err(Fault::lasting("HTTP cannot move files"))
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() { Self::stalled() } else { Self::network(&error.without_url()) }
    }
}
