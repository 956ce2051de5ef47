//! Loads that stand out from their table's recent ones, by z-score.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::past::{self, PastLoad};
use crate::db::{Database, TableName};
use crate::{Error, Result};

/// How many days back a load is compared, unless the caller says.
pub(crate) const DEFAULT_DAYS: u32 = 30;
/// A load is compared with at most this many, and not at all with fewer than `FEWEST_COMPARED`.
const MOST_COMPARED: usize = 30;
const FEWEST_COMPARED: usize = 5;

/// How far a load stands out, or how readily one is flagged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// As a severity, a z-score below 4. As a sensitivity, flags from 4.
    Low,
    /// As a severity, a z-score from 4. As a sensitivity, flags from 3.
    #[default]
    Medium,
    /// As a severity, a z-score from 6. As a sensitivity, flags from 2.
    High,
}

impl Level {
    const NAMES: [(Self, &str); 3] = [(Self::Low, "low"), (Self::Medium, "medium"), (Self::High, "high")];

    fn threshold(self) -> f64 {
        match self {
            Self::Low => 4.0,
            Self::Medium => 3.0,
            Self::High => 2.0,
        }
    }

    fn severity(z_score: f64) -> Self {
        match z_score.abs() {
            ..4.0 => Self::Low,
            ..6.0 => Self::Medium,
            _ => Self::High,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = Self::NAMES.iter().find(|(_, name)| *name == text);
        known.map(|&(level, _)| level).ok_or_else(|| Error::spec("expected low, medium or high"))
    }
}

/// One measure in which a load stands out.
#[derive(Clone, Debug, Serialize)]
pub struct Anomaly {
    /// `row_count`, `invalid_share`, `throughput` (rows a second), `duration` (seconds) or `memory` (bytes).
    pub metric: &'static str,
    /// How far it stands out.
    pub severity: Level,
    /// This load's value.
    pub value: f64,
    /// The mean of the recent loads.
    pub expected: f64,
    /// The difference, in standard deviations.
    pub z_score: f64,
}

impl fmt::Display for Anomaly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { metric, severity, value, expected, z_score } = self;
        let digits = if value.max(*expected) < 1.0 { 3 } else { usize::from(*metric == "duration") };
        let metric = metric.replace('_', " ");
        write!(f, "anomaly ({severity}): {metric} is {value:.digits$}, ")?;
        write!(f, "against {expected:.digits$} in recent loads (z-score {z_score:.1})")
    }
}

struct Metric {
    name: &'static str,
    of: fn(&PastLoad) -> Option<f64>,
    /// The least standard deviation for a mean. Without it, any change at all in a steady feed would stand out.
    noise: fn(f64) -> f64,
    /// Whether a z-score points the way that is worth a warning.
    worries: fn(f64) -> bool,
}

const METRICS: [Metric; 5] = [
    Metric {
        name: "row_count",
        of: |load| Some(load.rows_read as f64),
        noise: |mean| (mean * 0.05).max(1.0),
        worries: |_| true,
    },
    Metric {
        name: "invalid_share",
        of: |load| (load.rows_read > 0).then(|| load.rows_invalid as f64 / load.rows_read as f64),
        noise: |_| 0.005,
        worries: |z| z > 0.0,
    },
    Metric {
        name: "throughput",
        // A shorter load's time goes on connecting and committing.
        of: |load| (load.seconds >= 1.0).then(|| load.rows_read as f64 / load.seconds),
        noise: |mean| (mean * 0.15).max(1.0),
        worries: |z| z < 0.0,
    },
    Metric {
        name: "duration",
        of: |load| Some(load.seconds),
        noise: |mean| (mean * 0.2).max(1.0),
        worries: |z| z > 0.0,
    },
    Metric {
        name: "memory",
        of: |load| load.peak_memory.map(|bytes| bytes as f64),
        noise: |mean| (mean * 0.1).max(32e6),
        worries: |z| z > 0.0,
    },
];

/// How a load stands out from `earlier`: its table's successful loads, oldest first.
pub(crate) fn find(load: &PastLoad, earlier: &[PastLoad], days: u32, sensitivity: Level) -> Vec<Anomaly> {
    let span = SignedDuration::from_hours(24 * i64::from(days));
    let is_recent = |other: &&PastLoad| load.started_at.duration_since(other.started_at) <= span;
    let recent: Vec<_> = earlier.iter().rev().take(MOST_COMPARED).filter(is_recent).collect();
    let judge = |metric: &Metric| {
        let value = (metric.of)(load)?;
        let values: Vec<_> = recent.iter().copied().filter_map(metric.of).collect();
        let count = Some(values.len()).filter(|&count| count >= FEWEST_COMPARED)? as f64;
        let expected = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|value| (value - expected).powi(2)).sum::<f64>() / (count - 1.0);
        let z_score = (value - expected) / variance.sqrt().max((metric.noise)(expected));
        let anomaly = Anomaly { metric: metric.name, severity: Level::severity(z_score), value, expected, z_score };
        (z_score.abs() >= sensitivity.threshold() && (metric.worries)(z_score)).then_some(anomaly)
    };
    METRICS.iter().filter_map(judge).collect()
}

/// What to say about a load whose audit row has been written.
pub(super) fn warnings(db: &mut dyn Database, table: &TableName, load_id: &str) -> Result<Vec<String>> {
    let condition = format!(
        "table_key = ? AND table_load >= (SELECT MAX(table_load) FROM fastload_loads WHERE table_key = ?) - {MOST_COMPARED}"
    );
    let loads = past::read(db, &condition, &[table.key().into(), table.key().into()])?;
    let Some(at) = loads.iter().position(|load| load.load_id == load_id) else { return Ok(Vec::new()) };
    Ok(find(&loads[at], &loads[..at], DEFAULT_DAYS, Level::default()).iter().map(Anomaly::to_string).collect())
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn usual() -> PastLoad {
        PastLoad { rows_read: 1000, seconds: 10.0, peak_memory: Some(100_000_000), ..PastLoad::default() }
    }

    fn flagged(load: PastLoad, sensitivity: Level) -> Vec<(&'static str, Level)> {
        let found = find(&load, &vec![usual(); 10], DEFAULT_DAYS, sensitivity);
        found.iter().map(|anomaly| (anomaly.metric, anomaly.severity)).collect()
    }

    #[test]
    fn each_metric_is_flagged_only_the_way_that_worries() {
        use Level::{High, Low, Medium};
        for (load, expected) in [
            (PastLoad { rows_read: 1010, seconds: 1.0, peak_memory: Some(1), ..usual() }, &[][..]),
            (PastLoad { rows_read: 1160, ..usual() }, &[("row_count", Low)]),
            (PastLoad { rows_read: 750, ..usual() }, &[("row_count", Medium)]),
            (PastLoad { rows_invalid: 50, ..usual() }, &[("invalid_share", High)]),
            (PastLoad { seconds: 40.0, ..usual() }, &[("throughput", Medium), ("duration", High)]),
            (PastLoad { peak_memory: Some(900_000_000), ..usual() }, &[("memory", High)]),
        ] {
            assert_eq!(flagged(load, Medium), expected);
        }
    }

    #[test]
    fn sensitivity_moves_the_threshold() {
        let load = || PastLoad { rows_read: 1120, ..usual() };
        assert_eq!((flagged(load(), Level::Medium).len(), flagged(load(), Level::High).len()), (0, 1));
    }

    #[test]
    fn too_few_or_too_old_loads_say_nothing() {
        let odd = PastLoad { rows_read: 1, started_at: Timestamp::from_second(3 * 86_400).unwrap(), ..usual() };
        let count = |loads, days| find(&odd, &vec![usual(); loads], days, Level::Medium).len();
        assert_eq!([count(4, 30), count(5, 2), count(5, 3)], [0, 0, 2]);
    }
}
