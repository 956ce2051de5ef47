use super::*;
pub(crate) fn checks(_: &crate::Spec) -> crate::Result<Vec<Box<dyn Check>>> {
    Ok(vec![])
}
pub(crate) struct Repeats;
pub(crate) struct KeyHasher;
pub(crate) struct PreparedKeys;
impl Repeats {
    pub fn new(_: &crate::Spec) -> Option<Self> {
        None
    }
    pub fn hasher(&self) -> KeyHasher {
        KeyHasher
    }
    pub fn admit(&mut self, _: PreparedKeys, _: &dyn Fn(usize) -> bool, _: &mut dyn FnMut(usize, usize, &Reason)) {}
}
impl KeyHasher {
    pub fn prepare(&self, _: &arrow_array::RecordBatch) -> PreparedKeys {
        PreparedKeys
    }
}
