//! The rules that a spec states for single values: `min`, `max`, `pattern` and `values`. NULL passes them all.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, downcast_primitive};
use foldhash::fast::RandomState;
use hashbrown::HashSet;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::pool::Pool;
use regex_automata::{Anchored, Input};

use super::cells::Cells;
use super::{Check, Reason};
use crate::convert::literals;
use crate::spec::Literal;
use crate::{Result, Spec};

/// The checks of all the spec's columns.
pub(crate) fn checks(spec: &Spec) -> Result<Vec<Box<dyn Check>>> {
    let mut checks: Vec<Box<dyn Check>> = Vec::new();
    for (index, column) in spec.columns.iter().enumerate() {
        let refuse = |key: &str, reason: &str| spec.error_at(&format!("columns.{index}.{key}"), reason);
        let typed = |key: &str, written: &[Literal]| {
            let texts: Vec<_> = written.iter().map(|literal| literal.0.as_str()).collect();
            literals(column, &texts).map_err(|reason| refuse(key, &reason))
        };
        let bound = |key: &str, words: &str, written: Option<&Literal>| -> Result<_> {
            let Some(written) = written else { return Ok(None) };
            let value = typed(key, std::slice::from_ref(written))?;
            if value.is_null(0) {
                return Err(refuse(key, "cannot be empty"));
            }
            Ok(Some(Bound { value, reason: format!("expected {words} {}", written.0).into() }))
        };

        let min = bound("min", "at least", column.min.as_ref())?;
        let max = bound("max", "at most", column.max.as_ref())?;
        if min.is_some() || max.is_some() {
            let bounds = Bounds { column: index, min, max };
            if bounds.admit_nothing() {
                return Err(refuse(if column.min.is_some() { "min" } else { "max" }, "no value is within the bounds"));
            }
            checks.push(Box::new(bounds));
        }
        if let Some(pattern) = &column.pattern {
            checks.push(Box::new(Pattern::new(index, pattern).map_err(|reason| refuse("pattern", &reason))?));
        }
        if let Some(written) = &column.values {
            checks.push(Box::new(Values::new(index, written, &typed("values", written)?)));
        }
    }
    Ok(checks)
}

struct Bounds {
    column: usize,
    min: Option<Bound>,
    max: Option<Bound>,
}

struct Bound {
    /// An array of one, in the column's type.
    value: ArrayRef,
    reason: Reason,
}

impl Bounds {
    /// True if `min` is above `max`, or either is NaN.
    fn admit_nothing(&self) -> bool {
        let mut is_broken = false;
        for bound in self.min.iter().chain(&self.max) {
            self.check(&bound.value, &mut |_, _| is_broken = true);
        }
        is_broken
    }

    fn check_as<T: ArrowPrimitiveType>(&self, array: &dyn Array, broken: &mut dyn FnMut(usize, &Reason)) {
        let native = |bound: &Option<Bound>| Some(bound.as_ref()?.value.as_primitive::<T>().value(0));
        let (min, max) = (native(&self.min), native(&self.max));
        // NaN fails every comparison, and so is within no bound.
        let meets_min = |value: T::Native| min.is_none_or(|min| value >= min);
        let is_within = |value: T::Native| meets_min(value) & max.is_none_or(|max| value <= max);
        let values = array.as_primitive::<T>().values();
        // With no early exit, this loop becomes vector code.
        if values.iter().fold(true, |all, &value| all & is_within(value)) {
            return;
        }
        for (row, &value) in values.iter().enumerate() {
            if !is_within(value)
                && array.is_valid(row)
                && let Some(bound) = if meets_min(value) { &self.max } else { &self.min }
            {
                broken(row, &bound.reason);
            }
        }
    }
}

impl Check for Bounds {
    fn column(&self) -> usize {
        self.column
    }

    fn check(&self, values: &dyn Array, broken: &mut dyn FnMut(usize, &Reason)) {
        macro_rules! check_as {
            ($type:ty) => {
                self.check_as::<$type>(values, broken)
            };
        }
        downcast_primitive! {
            values.data_type() => (check_as),
            other => unreachable!("a spec with bounds on {other} is refused"),
        }
    }
}

struct Pattern {
    column: usize,
    regex: Regex,
    /// The regex's scratch space, taken once a batch rather than once a value.
    caches: Pool<Cache, Box<dyn Fn() -> Cache + Send + Sync>>,
    reason: Reason,
}

impl Pattern {
    fn new(column: usize, pattern: &str) -> Result<Self, String> {
        let regex =
            Regex::new(&format!(r"\A(?:{pattern})\z")).map_err(|error| format!("not a valid regex: {error}"))?;
        let shared = regex.clone();
        let reason = format!("expected text that matches {pattern}").into();
        Ok(Self { column, regex, caches: Pool::new(Box::new(move || shared.create_cache())), reason })
    }
}

impl Check for Pattern {
    fn column(&self) -> usize {
        self.column
    }

    fn check(&self, values: &dyn Array, broken: &mut dyn FnMut(usize, &Reason)) {
        let mut cache = self.caches.get();
        for (row, text) in values.as_string::<i32>().iter().enumerate() {
            let Some(text) = text else { continue };
            if self.regex.search_half_with(&mut cache, &Input::new(text).anchored(Anchored::Yes)).is_none() {
                broken(row, &self.reason);
            }
        }
    }
}

struct Values {
    column: usize,
    allowed: HashSet<Box<[u8]>, RandomState>,
    reason: Reason,
}

impl Values {
    const MAX_LISTED: usize = 10;

    fn new(column: usize, written: &[Literal], typed: &dyn Array) -> Self {
        let cells = Cells::new(typed);
        let allowed = (0..typed.len()).filter(|&row| typed.is_valid(row)).map(|row| cells.get(row).into()).collect();
        let listed: Vec<_> = written.iter().take(Self::MAX_LISTED).map(|literal| literal.0.as_str()).collect();
        let rest = if written.len() > listed.len() { " or another of `values`" } else { "" };
        Self { column, allowed, reason: format!("expected one of {}{rest}", listed.join(", ")).into() }
    }
}

impl Check for Values {
    fn column(&self) -> usize {
        self.column
    }

    fn check(&self, values: &dyn Array, broken: &mut dyn FnMut(usize, &Reason)) {
        let cells = Cells::new(values);
        for row in 0..values.len() {
            if !self.allowed.contains(cells.get(row)) && values.is_valid(row) {
                broken(row, &self.reason);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::{Date32Array, Decimal128Array, Float64Array, StringArray};

    use super::*;

    fn spec(kind: &str, rules: &str) -> Spec {
        Spec::from_toml(&format!("[[columns]]\nname = 'c'\ntype = '{kind}'\n{rules}")).unwrap()
    }

    fn broken_rows(kind: &str, rules: &str, values: &dyn Array) -> Vec<usize> {
        let mut rows = Vec::new();
        for check in checks(&spec(kind, rules)).unwrap() {
            check.check(values, &mut |row, _| rows.push(row));
        }
        rows
    }

    #[test]
    fn bounds_are_included_and_exact() {
        let cents = Decimal128Array::from(vec![Some(9), Some(10), None, Some(30), Some(31)]);
        assert_eq!(broken_rows("decimal(38,2)", "min = 0.1\nmax = 0.3", &cents), [0, 4]);
        assert_eq!(broken_rows("date", "min = 1970-01-02", &Date32Array::from(vec![0, 1])), [0]);
        assert_eq!(broken_rows("double", "max = 1", &Float64Array::from(vec![f64::NAN, -f64::INFINITY])), [0]);
    }

    #[test]
    fn a_pattern_matches_the_whole_value() {
        let texts = StringArray::from(vec![Some("a"), Some("ab"), None, Some("abc"), Some("a\n"), Some("")]);
        assert_eq!(broken_rows("text", "pattern = 'a|ab'", &texts), [3, 4, 5]);
    }

    #[test]
    fn values_are_compared_in_the_columns_type() {
        let floats = Float64Array::from(vec![Some(7.0), Some(-0.0), Some(1.5), None, Some(2.0)]);
        assert_eq!(broken_rows("double", "values = [0, '1.50']", &floats.slice(1, 4)), [3]);
        assert_eq!(broken_rows("text", "values = ['S']", &StringArray::from(vec!["S", "s", "S "])), [1, 2]);
    }

    #[test]
    fn literals_that_do_not_fit_point_at_their_line() {
        for rules in ["min = 'few'", "min = 2\nmax = 1", "values = [1, 1.5]"] {
            assert_eq!(checks(&spec("int", rules)).err().unwrap().location().unwrap().line, 4);
        }
    }
}
