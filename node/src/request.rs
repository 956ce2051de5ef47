//! JavaScript's arguments as the core's.

use std::sync::Arc;

use fastload::{Control, Error, ErrorKind, Load, Options, Result, Source, Spec};
use napi::bindgen_prelude::{Either, Uint8Array};
use napi_derive::napi;
use serde_json::Value;

/// A spec, its sources and its options.
#[napi(object, object_to_js = false)]
pub struct Request {
    /// The spec's path or key.
    pub spec_name: Option<String>,
    /// Or the spec itself.
    pub spec_json: Option<String>,
    /// Paths, or files' contents.
    pub sources: Vec<Either<String, Uint8Array>>,
    /// As JSON.
    pub options: String,
}

impl Request {
    pub(crate) fn into_load(self, control: &Control) -> Result<Load> {
        let options = self.options()?;
        let spec =
            self.spec(&options)?.ok_or_else(|| Error::new(ErrorKind::Spec, "a spec is needed; `scan` infers one"))?;
        let load = Load::new(spec).options(options).control(control.clone());
        Ok(self.sources.into_iter().map(source).fold(load, Load::source))
    }

    pub(crate) fn options(&self) -> Result<Options> {
        Options::from_value(parse_json(&self.options)?)
    }

    pub(crate) fn spec(&self, options: &Options) -> Result<Option<Spec>> {
        match (&self.spec_name, &self.spec_json) {
            (Some(name), _) => fastload::open_spec(name, options).map(Some),
            (_, Some(json)) => Spec::from_value(parse_json(json)?).map(Some),
            (None, None) => Ok(None),
        }
    }
}

pub(crate) fn source(given: Either<String, Uint8Array>) -> Source {
    match given {
        Either::A(path) => path.into(),
        // A copy, since JavaScript can write to the buffer after its bytes have been validated.
        Either::B(bytes) => Source::Bytes(Arc::new(bytes.to_vec())),
    }
}

pub(crate) fn parse_json(text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|error| Error::new(ErrorKind::Spec, error.to_string()))
}
