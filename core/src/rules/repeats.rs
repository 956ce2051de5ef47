//! `key` and `unique`: the first row to hold a value keeps it, across all files of a load.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_buffer::{NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use foldhash::fast::RandomState;

use super::Reason;
use super::cells::Cells;
use super::seen::{EncodedKeys, SeenBytes, SeenIntegers};
use crate::Spec;

/// The serial half of the work: it sees the batches in file order.
pub(crate) struct Repeats {
    hasher: KeyHasher,
    constraints: Vec<Constraint>,
}

/// The key, or one unique column. Its columns' types decide which of the two sets it fills.
struct Constraint {
    /// Where a repeat is reported.
    column: usize,
    reason: Reason,
    integers: SeenIntegers,
    bytes: SeenBytes,
}

/// The parallel half: it encodes and hashes a batch's keys on any thread.
#[derive(Clone)]
pub(crate) struct KeyHasher {
    /// The columns of each constraint.
    columns: Arc<[Vec<usize>]>,
    state: RandomState,
}

/// One batch's keys, for each constraint.
pub(crate) struct PreparedKeys {
    rows: usize,
    keys: Vec<(Keys, Option<EncodedKeys>)>,
}

struct Keys {
    nulls: Option<NullBuffer>,
    values: KeyValues,
}

enum KeyValues {
    Integers(ScalarBuffer<i64>),
    Hashes(Vec<u32>),
}

impl Repeats {
    /// None if the spec has no key and no unique column.
    pub fn new(spec: &Spec) -> Option<Self> {
        let key = spec.key_columns();
        let key_reason = format!("expected each key ({}) once, but this repeats an earlier row's", spec.key.join(", "));
        let mut stated = Vec::from_iter((!key.is_empty()).then(|| (key.clone(), Reason::from(key_reason))));
        for (index, column) in spec.columns.iter().enumerate() {
            if column.unique && key != [index] {
                stated.push((vec![index], "expected a unique value, but this repeats an earlier row's".into()));
            }
        }
        let constraint = |(columns, reason): &(Vec<usize>, Reason)| Constraint {
            column: columns[0],
            reason: reason.clone(),
            integers: SeenIntegers::default(),
            bytes: SeenBytes::default(),
        };
        let constraints: Vec<_> = stated.iter().map(constraint).collect();
        let columns = stated.into_iter().map(|(columns, _)| columns).collect();
        (!constraints.is_empty())
            .then(|| Self { hasher: KeyHasher { columns, state: RandomState::default() }, constraints })
    }

    pub fn hasher(&self) -> KeyHasher {
        self.hasher.clone()
    }

    /// Reports each repeat by row and column. A row that repeats any of its keys claims none of them.
    pub fn admit(&mut self, prepared: PreparedKeys, broken: &mut dyn FnMut(usize, usize, &Reason)) {
        let mut pairs = Vec::new();
        for (constraint, (keys, encoded)) in self.constraints.iter_mut().zip(prepared.keys) {
            if let Some(encoded) = encoded {
                constraint.bytes.start_batch(encoded);
            }
            pairs.push((constraint, keys));
        }
        for row in 0..prepared.rows {
            let mut is_new = true;
            for (constraint, _) in pairs.iter().filter(|(constraint, keys)| constraint.has_seen(keys, row)) {
                is_new = false;
                broken(row, constraint.column, &constraint.reason);
            }
            if is_new {
                pairs.iter_mut().for_each(|(constraint, keys)| constraint.claim(keys, row));
            }
        }
    }
}

impl Constraint {
    #[inline]
    fn has_seen(&self, keys: &Keys, row: usize) -> bool {
        match &keys.values {
            _ if keys.is_null(row) => false,
            KeyValues::Integers(values) => self.integers.contains(values[row]),
            KeyValues::Hashes(hashes) => self.bytes.contains(row, hashes[row]),
        }
    }

    #[inline]
    fn claim(&mut self, keys: &Keys, row: usize) {
        match &keys.values {
            _ if keys.is_null(row) => {}
            KeyValues::Integers(values) => self.integers.insert(values[row]),
            KeyValues::Hashes(hashes) => self.bytes.insert(row, hashes[row]),
        }
    }
}

impl Keys {
    #[inline]
    fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }
}

impl KeyHasher {
    pub fn prepare(&self, batch: &RecordBatch) -> PreparedKeys {
        let keys = self.columns.iter().map(|columns| self.keys(batch, columns)).collect();
        PreparedKeys { rows: batch.num_rows(), keys }
    }

    fn keys(&self, batch: &RecordBatch, columns: &[usize]) -> (Keys, Option<EncodedKeys>) {
        let arrays: Vec<_> = columns.iter().map(|&column| batch.column(column)).collect();
        let nulls = arrays.iter().fold(None, |nulls, array| NullBuffer::union(nulls.as_ref(), array.nulls()));
        if let [array] = arrays[..]
            && array.data_type().is_integer()
        {
            let wide = arrow_cast::cast(array, &DataType::Int64).expect("every integer column fits 64 bits");
            let values = KeyValues::Integers(wide.as_primitive::<Int64Type>().values().clone());
            return (Keys { nulls, values }, None);
        }
        let cells: Vec<_> = arrays.iter().map(|array| Cells::new(array.as_ref())).collect();
        let encoded = EncodedKeys::new(&cells, batch.num_rows());
        (Keys { nulls, values: KeyValues::Hashes(encoded.hashes(&self.state)) }, Some(encoded))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use arrow_array::{ArrayRef, Int64Array, StringArray};
    use proptest::prelude::*;

    use super::*;

    const SPEC: &str = "key = ['a', 'b']
        columns = [{ name = 'a', type = 'text' }, { name = 'b', type = 'text' },
                   { name = 'n', type = 'bigint', unique = true }]";

    proptest! {
        #[test]
        fn repeats_are_those_that_plain_sets_find(
            rows in prop::collection::vec(
                (
                    "[a\\x00]{0,3}",
                    "[a\\x00]{0,3}",
                    prop::option::of(prop_oneof![8 => -20..20i64, 1 => Just(i64::MIN), 1 => Just(i64::MAX)]),
                ),
                0..80,
            ),
            batch_rows in 1..20usize,
        ) {
            let (mut keys, mut numbers, mut expected) = (HashSet::new(), HashSet::new(), Vec::new());
            for (row, (a, b, number)) in rows.iter().enumerate() {
                let before = expected.len();
                expected.extend(keys.contains(&(a, b)).then_some((row, 0)));
                expected.extend(number.is_some_and(|number| numbers.contains(&number)).then_some((row, 2)));
                if expected.len() == before {
                    keys.insert((a, b));
                    numbers.extend(*number);
                }
            }

            let spec = Spec::from_toml(SPEC).unwrap();
            let columns: Vec<ArrayRef> = vec![
                Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row.0))),
                Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row.1))),
                Arc::new(Int64Array::from_iter(rows.iter().map(|row| row.2))),
            ];
            let all = RecordBatch::try_new(spec.schema(), columns).unwrap();
            let (mut repeats, mut found) = (Repeats::new(&spec).unwrap(), Vec::new());
            for first in (0..rows.len()).step_by(batch_rows) {
                let prepared = repeats.hasher().prepare(&all.slice(first, batch_rows.min(rows.len() - first)));
                repeats.admit(prepared, &mut |row, column, _| {
                    found.push((first + row, column));
                });
            }
            prop_assert_eq!(found, expected);
        }
    }
}
