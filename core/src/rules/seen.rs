//! Exact sets of the keys seen so far. Keys that arrive in rising order, as most exports have them, are appended
//! to a sorted list; only the others need a hash table.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::{HashSet, HashTable};

use super::cells::Cells;

/// Keys of one integer column.
#[derive(Default)]
pub(super) struct SeenIntegers {
    /// The first and last of each run of consecutive keys, in rising order.
    runs: Vec<(i64, i64)>,
    /// Each is below the last run's end.
    others: HashSet<i64, RandomState>,
}

impl SeenIntegers {
    #[inline]
    pub fn contains(&self, key: i64) -> bool {
        if self.runs.last().is_none_or(|&(_, last)| key > last) {
            return false;
        }
        self.others.contains(&key) || self.runs[self.runs.partition_point(|&(_, last)| last < key)].0 <= key
    }

    /// The key must be new.
    #[inline]
    pub fn insert(&mut self, key: i64) {
        match self.runs.last_mut() {
            Some((_, last)) if key < *last => _ = self.others.insert(key),
            Some((_, last)) if key - 1 == *last => *last = key,
            _ => self.runs.push((key, key)),
        }
    }
}

/// One batch's keys, each as bytes that no other key has.
pub(super) struct EncodedKeys {
    bytes: Box<[u8]>,
    offsets: Vec<u32>,
}

impl EncodedKeys {
    /// The encoding keeps the usual order of keys where it cheaply can. Only speed depends on that.
    pub fn new(columns: &[Cells], rows: usize) -> Self {
        let (mut bytes, mut offsets) = (Vec::new(), Vec::with_capacity(rows + 1));
        offsets.push(0);
        for row in 0..rows {
            for (index, cells) in columns.iter().enumerate() {
                let cell = cells.get(row);
                match cells {
                    Cells::Fixed { .. } => bytes.extend(cell.iter().rev()),
                    Cells::Variable { .. } => {
                        bytes.extend_from_slice(cell);
                        // Read from its end, a key then splits one way only.
                        if index > 0 {
                            bytes.extend((cell.len() as u32).to_be_bytes());
                        }
                    }
                }
            }
            offsets.push(u32::try_from(bytes.len()).expect("a batch is far smaller than 4 GiB"));
        }
        Self { bytes: bytes.into(), offsets }
    }

    pub fn hashes(&self, hasher: &RandomState) -> Vec<u32> {
        (0..self.offsets.len() - 1).map(|row| hasher.hash_one(self.get(row)) as u32).collect()
    }

    #[inline]
    fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }
}

/// Keys of any other kind. They stay in the batches that the workers encoded, so nothing is copied here.
#[derive(Default)]
pub(super) struct SeenBytes {
    batches: Vec<EncodedKeys>,
    rising: Vec<Place>,
    /// Each is below the last of `rising`. With its hash beside it, the table grows without reading a key.
    others: HashTable<(u32, Place)>,
}

#[derive(Clone, Copy)]
struct Place {
    batch: u32,
    row: u32,
}

impl SeenBytes {
    /// From now on, a `row` is one of this batch.
    pub fn start_batch(&mut self, keys: EncodedKeys) {
        self.batches.push(keys);
    }

    #[inline]
    pub fn contains(&self, row: usize, hash: u32) -> bool {
        let key = self.key(self.place(row));
        !self.rises(key)
            && (self.others.find(widen(hash), |&(known, place)| known == hash && self.key(place) == key).is_some()
                || self.rising.binary_search_by(|&place| self.key(place).cmp(key)).is_ok())
    }

    /// The row's key must be new.
    #[inline]
    pub fn insert(&mut self, row: usize, hash: u32) {
        let place = self.place(row);
        if self.rises(self.key(place)) {
            self.rising.push(place);
        } else {
            self.others.insert_unique(widen(hash), (hash, place), |&(hash, _)| widen(hash));
        }
    }

    fn rises(&self, key: &[u8]) -> bool {
        self.rising.last().is_none_or(|&last| key > self.key(last))
    }

    fn place(&self, row: usize) -> Place {
        Place { batch: self.batches.len() as u32 - 1, row: row as u32 }
    }

    fn key(&self, place: Place) -> &[u8] {
        self.batches[place.batch as usize].get(place.row as usize)
    }
}

/// The table uses both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
