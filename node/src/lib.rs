//! The native half of the npm package: arguments in, one core call on a thread of its own, a promise of JSON out.

mod request;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::writer::StreamWriter;
use fastload::spec::FileSpec;
use fastload::{Control, HistoryQuery, Rows, Scan};
use mimalloc::MiMalloc;
use napi::bindgen_prelude::{Buffer, Either, Env, Object, ToNapiValue, Uint8Array};
use napi_derive::napi;
use serde_json::json;

use request::{Request, parse_json, source};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

type Promise<'env> = napi::Result<Object<'env>>;

/// One call, which JavaScript can watch and cancel.
#[napi]
#[derive(Default)]
pub struct Call {
    control: Control,
    rows: Arc<Mutex<Option<Rows>>>,
}

#[napi]
impl Call {
    /// A call that has yet to start.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks it to roll back and fail.
    #[napi]
    pub fn cancel(&self) {
        self.control.cancel();
    }

    /// How far it has come.
    #[napi]
    pub fn progress(&self) -> String {
        json!(self.control.progress()).to_string()
    }

    /// Gives the report.
    #[napi]
    pub fn load<'env>(&self, env: &'env Env, request: Request) -> Promise<'env> {
        self.start(env, |control| Ok(json!(request.into_load(control)?.run()?).to_string()))
    }

    /// Gives the reports.
    #[napi]
    pub fn load_all<'env>(&self, env: &'env Env, requests: Vec<Request>) -> Promise<'env> {
        self.start(env, |control| {
            let loads: fastload::Result<Vec<_>> =
                requests.into_iter().map(|request| request.into_load(control)).collect();
            Ok(json!(fastload::load_all(loads?)?).to_string())
        })
    }

    /// Gives the report.
    #[napi]
    pub fn check<'env>(&self, env: &'env Env, request: Request) -> Promise<'env> {
        self.start(env, |control| Ok(json!(request.into_load(control)?.check()?).to_string()))
    }

    /// Gives the spec, and its text.
    #[napi]
    pub fn scan<'env>(&self, env: &'env Env, given: Either<String, Uint8Array>, file: String) -> Promise<'env> {
        self.start(env, move |control| {
            let file = FileSpec::from_value(parse_json(&file)?)?;
            let found = Scan::default().source(source(given)).file(file).control(control.clone()).run()?;
            Ok(json!({ "spec": found.spec, "text": found.text }).to_string())
        })
    }

    /// Gives the number of records.
    #[napi]
    pub fn count<'env>(&self, env: &'env Env, given: Either<String, Uint8Array>, request: Request) -> Promise<'env> {
        self.start(env, move |control| {
            let spec = request.spec(&request.options()?)?;
            Ok(fastload::count(source(given), spec.as_ref(), control)? as f64)
        })
    }

    /// Gives the past loads.
    #[napi]
    pub fn history<'env>(&self, env: &'env Env, filters: String) -> Promise<'env> {
        self.start(env, move |_| {
            Ok(json!(fastload::history(&HistoryQuery::from_value(parse_json(&filters)?)?)?).to_string())
        })
    }

    /// Opens a stream, and gives a batch of no rows that shows its columns.
    #[napi]
    pub fn read<'env>(&self, env: &'env Env, request: Request) -> Promise<'env> {
        let slot = self.rows.clone();
        self.start(env, move |control| {
            let schema = lock(&slot).insert(request.into_load(control)?.read()?).schema();
            Ok(encode(&RecordBatch::new_empty(schema)))
        })
    }

    /// Gives the stream's next batch, or null at its end.
    #[napi]
    pub fn next_batch<'env>(&self, env: &'env Env) -> Promise<'env> {
        let slot = self.rows.clone();
        self.start(env, move |_| Ok(lock(&slot).as_mut().map_or(Ok(None), Rows::next_batch)?.as_ref().map(encode)))
    }

    /// Lets go of the stream's input, and gives its report.
    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> Promise<'env> {
        let slot = self.rows.clone();
        self.start(env, move |_| {
            let report = lock(&slot).take().map(|mut rows| {
                rows.close();
                rows.report()
            });
            Ok(json!(report).to_string())
        })
    }
}

impl Call {
    /// Not on libuv's pool: a few long loads would hold up all of the process's file operations.
    /// A core error rejects the promise with its kind and report, as JSON, for a message.
    fn start<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        call: impl FnOnce(&Control) -> fastload::Result<T> + Send + 'static,
    ) -> Promise<'env> {
        let (deferred, promise) = env.create_deferred()?;
        let control = self.control.clone();
        thread::Builder::new().name("fastload".into()).spawn(move || {
            let outcome = match catch_unwind(AssertUnwindSafe(|| call(&control))) {
                Ok(outcome) => outcome.map_err(|error| {
                    json!({ "kind": format!("{:?}", error.kind()), "report": error.report() }).to_string()
                }),
                Err(_) => Err("fastload panicked, which is a bug; standard error has the details".into()),
            };
            deferred.resolve(move |_| outcome.map_err(napi::Error::from_reason));
        })?;
        Ok(promise)
    }
}

/// An IPC stream with no end marker, so that batches can be read one by one or joined.
fn encode(batch: &RecordBatch) -> Buffer {
    let bytes = Vec::with_capacity(batch.get_array_memory_size());
    let mut writer = StreamWriter::try_new(bytes, &batch.schema()).expect("IPC has every column type");
    writer.write(batch).expect("the batch has the stream's schema");
    std::mem::take(writer.get_mut()).into()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the command, and returns its exit status.
#[napi]
pub fn run_command(args: Vec<String>) -> u8 {
    fastload::cli::run(args)
}
