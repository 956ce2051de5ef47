//! The native half of the Python package: arguments in, one core call, JSON or an exception out.

mod request;
mod rows;
mod watch;

use std::ffi::OsString;

use fastload::spec::FileSpec;
use fastload::{HistoryQuery, Options, Scan};
use mimalloc::MiMalloc;
use pyo3::prelude::*;
use serde_json::{Value, json};

use request::{Request, SourceArgument, Spec, SpecArgument, parse_json};
use rows::Rows;
use watch::Watch;

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// The `fastload.Error` that stands for a core error.
fn exception(py: Python<'_>, error: &fastload::Error) -> PyErr {
    let arguments = (format!("{:?}", error.kind()), json!(error.report()).to_string());
    let made = py.import("fastload._errors").and_then(|errors| errors.call_method1("from_native", arguments));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

#[pyfunction]
fn load(py: Python<'_>, request: Request, progress: Option<Py<PyAny>>) -> PyResult<String> {
    Watch::new(progress).run(py, |control| Ok(json!(request.into_load(control)?.run()?).to_string()))
}

#[pyfunction]
fn load_all(py: Python<'_>, requests: Vec<Request>, progress: Option<Py<PyAny>>) -> PyResult<String> {
    Watch::new(progress).run(py, |control| {
        let loads: fastload::Result<Vec<_>> = requests.into_iter().map(|request| request.into_load(control)).collect();
        Ok(json!(fastload::load_all(loads?)?).to_string())
    })
}

#[pyfunction]
fn check(py: Python<'_>, request: Request, progress: Option<Py<PyAny>>) -> PyResult<String> {
    Watch::new(progress).run(py, |control| Ok(json!(request.into_load(control)?.check()?).to_string()))
}

#[pyfunction]
fn read(py: Python<'_>, request: Request, progress: Option<Py<PyAny>>) -> PyResult<Rows> {
    let watch = Watch::new(progress);
    let rows = watch.run_here(py, |control| request.into_load(control)?.read())?;
    Ok(Rows::new(rows, watch))
}

/// Gives the spec's text, and warnings.
#[pyfunction]
fn scan(
    py: Python<'_>,
    source: SourceArgument,
    #[pyo3(from_py_with = parse_json)] file: Value,
    progress: Option<Py<PyAny>>,
) -> PyResult<(String, Vec<String>)> {
    Watch::new(progress).run(py, |control| {
        let found =
            Scan::default().source(source.0).file(FileSpec::from_value(file)?).control(control.clone()).run()?;
        Ok((found.text, found.warnings))
    })
}

#[pyfunction]
fn count(
    py: Python<'_>,
    source: SourceArgument,
    spec: Option<SpecArgument>,
    progress: Option<Py<PyAny>>,
) -> PyResult<u64> {
    Watch::new(progress).run(py, |control| {
        let spec = spec.map(|spec| spec.open(&Options::default())).transpose()?;
        fastload::count(source.0, spec.as_ref(), control)
    })
}

#[pyfunction]
fn history(py: Python<'_>, #[pyo3(from_py_with = parse_json)] filters: Value) -> PyResult<String> {
    Watch::new(None).run(py, |_| Ok(json!(fastload::history(&HistoryQuery::from_value(filters)?)?).to_string()))
}

#[pyfunction]
fn run_command(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| fastload::cli::run(args))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Rows, Spec, check, count, history, load, load_all, read, run_command, scan};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
