//! Python's arguments as the core's.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use fastload::{Control, Error, ErrorKind, Load, Options, Source};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyCapsule;
use serde_json::{Value, json};

use crate::exception;
use crate::rows::STREAM_CAPSULE;

/// A spec, its sources and its options.
#[derive(FromPyObject)]
pub struct Request(Option<SpecArgument>, Vec<SourceArgument>, #[pyo3(from_py_with = parse_json)] Value);

impl Request {
    pub fn into_load(self, control: &Control) -> fastload::Result<Load> {
        let Self(spec, sources, options) = self;
        let options = Options::from_value(options)?;
        let spec = match (spec, sources.first()) {
            (Some(spec), _) => spec.open(&options)?,
            (None, Some(SourceArgument(Source::Arrow(rows)))) => fastload::Spec::from_arrow(&rows.schema())?,
            (None, _) => return Err(Error::new(ErrorKind::Spec, "a spec is needed; `scan` infers one")),
        };
        let load = Load::new(spec).options(options).control(control.clone());
        Ok(sources.into_iter().fold(load, |load, source| load.source(source.0)))
    }
}

pub fn parse_json(text: &Bound<'_, PyAny>) -> PyResult<Value> {
    let refuse = |error: serde_json::Error| exception(text.py(), &Error::new(ErrorKind::Spec, error.to_string()));
    serde_json::from_str(text.extract()?).map_err(refuse)
}

#[derive(FromPyObject)]
pub enum SpecArgument {
    Parsed(Py<Spec>),
    PathOrKey(String),
}

impl SpecArgument {
    pub fn open(self, options: &Options) -> fastload::Result<fastload::Spec> {
        match self {
            Self::Parsed(spec) => Ok(spec.get().0.clone()),
            Self::PathOrKey(name) => fastload::open_spec(&name, options),
        }
    }
}

#[pyclass(frozen, module = "fastload._native")]
pub struct Spec(pub fastload::Spec);

#[pymethods]
impl Spec {
    #[staticmethod]
    fn from_path(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| fastload::Spec::from_path(path)).map(Self).map_err(|error| exception(py, &error))
    }

    #[staticmethod]
    fn from_toml(py: Python<'_>, text: &str) -> PyResult<Self> {
        fastload::Spec::from_toml(text).map(Self).map_err(|error| exception(py, &error))
    }

    #[staticmethod]
    fn from_value(py: Python<'_>, #[pyo3(from_py_with = parse_json)] value: Value) -> PyResult<Self> {
        fastload::Spec::from_value(value).map(Self).map_err(|error| exception(py, &error))
    }

    fn to_json(&self) -> String {
        json!(self.0).to_string()
    }
}

/// A path, bytes, an Arrow stream's capsule, or a file object with its name.
pub struct SourceArgument(pub Source);

impl FromPyObject<'_, '_> for SourceArgument {
    type Error = PyErr;

    fn extract(source: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(if let Ok(bytes) = source.extract::<PyBackedBytes>() {
            Source::Bytes(Arc::new(bytes))
        } else if let Ok(capsule) = source.cast::<PyCapsule>() {
            let stream = capsule.pointer_checked(Some(STREAM_CAPSULE))?;
            // SAFETY: the Arrow PyCapsule interface puts an ArrowArrayStream under that name, for one consumer to
            // move out. `from_raw` does so, and leaves it marked as released.
            let rows = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
            let refuse = |error| Error::new(ErrorKind::Source, format!("cannot read the Arrow stream: {error}"));
            Source::Arrow(Box::new(rows.map_err(|error| exception(source.py(), &refuse(error)))?))
        } else if let Ok((name, file)) = source.extract::<(String, Py<PyAny>)>() {
            Source::Reader { name, reader: Box::new(FileObject(file)) }
        } else {
            Source::Path(source.extract()?)
        }))
    }
}

struct FileObject(Py<PyAny>);

impl Read for FileObject {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = Python::try_attach(|py| -> PyResult<PyBackedBytes> {
            Ok(self.0.bind(py).call_method1("read", (buffer.len(),))?.extract()?)
        });
        let bytes = read.ok_or_else(|| io::Error::other("Python is shutting down"))?.map_err(io::Error::other)?;
        let part = buffer.get_mut(..bytes.len()).ok_or_else(|| io::Error::other("read(n) gave more than n bytes"))?;
        part.copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}
