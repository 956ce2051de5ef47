//! One call: a spec, its inputs and its options.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;
use jiff::Timestamp;
use uuid::Uuid;

use super::pipeline::{self, Hooks};
use super::{Intake, Rows, Wants};
use crate::source::{Input, locate};
use crate::workers::Workers;
use crate::{Control, Error, Mode, Options, Report, Result, Scanned, Source, Spec};

/// Loads a source into the spec's target, whole or not at all.
pub fn load(spec: &Spec, source: impl Into<Source>) -> Result<Report> {
    Load::new(spec.clone()).source(source).run()
}

/// Runs loads into one target, in order, and commits all or none. Every input is validated before any is written.
///
/// The error of a failed job carries the report of the load that failed. The first load's [`Control`] stops all.
pub fn load_all(loads: impl IntoIterator<Item = Load>) -> Result<Vec<Report>> {
    let mut plans = loads.into_iter().map(Load::plan_and_sources).collect::<Result<Vec<_>>>()?;
    if let Some(((first, _), others)) = plans.split_first_mut() {
        for (plan, _) in others {
            plan.control = first.control.clone();
            plan.workers = first.workers.clone();
        }
    }
    pipeline::run_all(plans, Hooks::default())
}

/// Validates a source against a spec, and writes nothing.
pub fn check(spec: &Spec, source: impl Into<Source>) -> Result<Report> {
    Load::new(spec.clone()).source(source).check()
}

/// Reads a source as a stream of valid Arrow batches.
pub fn read(spec: &Spec, source: impl Into<Source>) -> Result<Rows> {
    Load::new(spec.clone()).source(source).read()
}

/// A load, a check or a read, before it is run.
#[must_use]
pub struct Load {
    spec: Spec,
    sources: Vec<Source>,
    /// Those that a scan has already found.
    inputs: Vec<Input>,
    options: Options,
    control: Control,
}

/// A call with everything resolved.
pub(crate) struct Plan {
    pub spec: Arc<Spec>,
    pub options: Options,
    pub inputs: Vec<Input>,
    pub control: Control,
    pub workers: Workers,
    pub load_id: String,
    pub started: Timestamp,
}

impl Plan {
    /// Adds the inputs that the sources stand for.
    pub(super) fn locate(&mut self, sources: Vec<Source>) -> Result<()> {
        self.inputs.extend(locate(sources, &self.spec, self.options.mended)?);
        Ok(())
    }
}

/// A load of the very inputs that were scanned, streams too.
impl From<&Scanned> for Load {
    fn from(scanned: &Scanned) -> Self {
        Self { inputs: scanned.inputs.clone(), ..Self::new(scanned.spec.clone()) }
    }
}

impl Load {
    /// With no source it reads the spec's `path`.
    pub fn new(spec: Spec) -> Self {
        Self { spec, sources: Vec::new(), inputs: Vec::new(), options: Options::default(), control: Control::default() }
    }

    /// The spec as it was given.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Adds an input. Several are one load.
    pub fn source(mut self, source: impl Into<Source>) -> Self {
        self.sources.push(source.into());
        self
    }

    /// Sets all options at once.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets the target: a database URL or a file path.
    pub fn to(mut self, target: impl Into<String>) -> Self {
        self.options.to = Some(target.into());
        self
    }

    /// Sets the table.
    pub fn table(mut self, table: impl Into<String>) -> Self {
        self.options.table = Some(table.into());
        self
    }

    /// Sets what becomes of the rows already there.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.options.mode = Some(mode);
        self
    }

    /// Sets how many invalid rows are passed over.
    pub fn max_invalid_rows(mut self, rows: u64) -> Self {
        self.options.max_invalid_rows = Some(rows);
        self
    }

    /// Lets another thread watch and stop the call.
    pub fn control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// Loads the input into the target, whole or not at all.
    pub fn run(self) -> Result<Report> {
        Ok(pipeline::run_all(vec![self.plan_and_sources()?], Hooks::default())?.remove(0))
    }

    /// Reads all of the input, even past the tolerance, and fails if a load would.
    pub fn check(self) -> Result<Report> {
        let plan = self.plan_to_read()?;
        let mut intake = Intake::new(&plan, Wants { rejects: plan.options.rejects.is_some(), ..Wants::default() })?;
        intake.read_past_tolerance();
        let mut rows = Rows::new(&plan, intake, false);
        while rows.next_batch()?.is_some() {}
        Ok(rows.report())
    }

    /// Hands out the valid rows as they are asked for. It never archives.
    pub fn read(self) -> Result<Rows> {
        let plan = self.plan_to_read()?;
        let mut rows = Rows::new(&plan, Intake::new(&plan, Wants { rejects: true, ..Wants::default() })?, true);
        rows.open()?;
        Ok(rows)
    }

    /// The first valid rows, and a report on the input up to the last of them.
    pub fn preview(self, count: usize) -> Result<(RecordBatch, Report)> {
        let plan = self.plan_to_read()?;
        let mut intake = Intake::new(&plan, Wants::default())?;
        intake.stop_after(count as u64);
        let mut rows = Rows::new(&plan, intake, false);
        let batches = std::iter::from_fn(|| rows.next_batch().transpose()).collect::<Result<Vec<_>>>()?;
        let batch = concat_batches(&plan.spec.schema(), &batches)
            .map_err(|error| Error::spec(format!("too many rows to preview: {error}")))?;
        Ok((batch, rows.report()))
    }

    /// A call that writes no table needs none of the variables, often passwords, that say where the rows go.
    fn plan_to_read(self) -> Result<Plan> {
        Self { spec: Spec { target: None, notify: None, ..self.spec }, ..self }.plan()
    }

    pub(crate) fn plan(self) -> Result<Plan> {
        let (mut plan, sources) = self.plan_and_sources()?;
        plan.locate(sources).map(|()| plan)
    }

    /// The plan, and the sources that it has yet to locate.
    fn plan_and_sources(mut self) -> Result<(Plan, Vec<Source>)> {
        let mut sources = std::mem::take(&mut self.sources);
        self.spec.path.take_if(|_| !sources.is_empty());
        let inputs = std::mem::take(&mut self.inputs);
        let plan = self.plan_for(inputs)?;
        if sources.is_empty() && plan.inputs.is_empty() {
            let path = plan
                .spec
                .path
                .as_ref()
                .ok_or_else(|| Error::spec("no input: name a file, or give the spec a `path`"))?;
            sources.push(path.into());
        }
        Ok((plan, sources))
    }

    /// For inputs that are already found.
    pub(crate) fn plan_for(self, inputs: Vec<Input>) -> Result<Plan> {
        let Self { spec, options, control, .. } = self;
        let (started, workers) = (Timestamp::now(), Workers::new(options.threads));
        let spec = Arc::new(spec.resolve(&options)?);
        Ok(Plan { spec, options, inputs, control, workers, load_id: Uuid::now_v7().to_string(), started })
    }
}
