//! Rows handed to any library through the Arrow PyCapsule interface: no copy, and on the consumer's thread.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use serde_json::json;

use crate::watch::{Watch, lock};

pub const STREAM_CAPSULE: &CStr = c"arrow_array_stream";

#[pyclass(frozen, module = "fastload._native")]
pub struct Rows(Arc<Shared>);

struct Shared {
    schema: SchemaRef,
    rows: Mutex<fastload::Rows>,
    watch: Watch,
    is_taken: AtomicBool,
    /// What ended the stream. A consumer learns only its text.
    failure: Mutex<Option<PyErr>>,
}

impl Rows {
    pub fn new(rows: fastload::Rows, watch: Watch) -> Self {
        let (schema, rows) = (rows.schema(), Mutex::new(rows));
        Self(Arc::new(Shared { schema, rows, watch, is_taken: AtomicBool::new(false), failure: Mutex::default() }))
    }
}

#[pymethods]
impl Rows {
    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&*self.0.schema);
        PyCapsule::new_with_value(
            py,
            schema.map_err(|error| PyRuntimeError::new_err(error.to_string()))?,
            c"arrow_schema",
        )
    }

    /// `on_end` is called with the report, once the stream has ended well.
    fn stream<'py>(&self, py: Python<'py>, on_end: Py<PyAny>) -> PyResult<Bound<'py, PyCapsule>> {
        let export = Export { shared: self.0.clone(), has_started: false, on_end: Some(on_end) };
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(export)), STREAM_CAPSULE)
    }

    fn report(&self, py: Python<'_>) -> String {
        self.0.report(py)
    }

    /// Lets go of the input, and raises what ended the stream, if anything did.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.0.watch.control.cancel();
        py.detach(|| lock(&self.0.rows).close());
        lock(&self.0.failure).take().map_or(Ok(()), Err)
    }
}

impl Shared {
    fn report(&self, py: Python<'_>) -> String {
        py.detach(|| json!(lock(&self.rows).report()).to_string())
    }
}

/// One consumer's stream. Some open several for the schema alone, so the rows go to the first that reads.
struct Export {
    shared: Arc<Shared>,
    has_started: bool,
    on_end: Option<Py<PyAny>>,
}

impl Export {
    fn next_batch(&mut self, py: Python<'_>) -> PyResult<Option<RecordBatch>> {
        let shared = &*self.shared;
        if !self.has_started && shared.is_taken.swap(true, Relaxed) {
            return Err(PyRuntimeError::new_err("these rows were already read; call fastload.read again"));
        }
        self.has_started = true;
        let batch = shared.watch.run_here(py, |_| lock(&shared.rows).next_batch())?;
        if let Some(on_end) = self.on_end.take_if(|_| batch.is_none()) {
            shared.watch.report_progress(py)?;
            on_end.call1(py, (shared.report(py),))?;
        }
        Ok(batch)
    }
}

impl Iterator for Export {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        // A consumer may or may not hold the GIL. Taking it is the one way to be sure of letting it go.
        let next = Python::try_attach(|py| {
            self.next_batch(py).map_err(|failure| {
                let text = failure.to_string().replace('\0', " ");
                if failure.is_instance_of::<PyKeyboardInterrupt>(py) {
                    // SAFETY: it may be called from any thread at any time. It has Python raise the interrupt
                    // again once the consumer returns.
                    unsafe { pyo3::ffi::PyErr_SetInterrupt() };
                } else {
                    *lock(&self.shared.failure) = Some(failure);
                }
                text
            })
        });
        let next = next.unwrap_or_else(|| Err("Python is shutting down".into()));
        next.map_err(|text| ArrowError::ExternalError(text.into())).transpose()
    }
}

impl RecordBatchReader for Export {
    fn schema(&self) -> SchemaRef {
        self.shared.schema.clone()
    }
}
