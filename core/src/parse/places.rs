//! Bit masks to lists of byte positions.

/// Appends the places of a mask's bits to a list. It writes more entries than there are bits, which saves branches.
pub(super) struct Places<'a> {
    list: &'a mut Vec<u32>,
    next: *mut u32,
    /// The last place from which 64 entries can be written.
    limit: *mut u32,
}

/// For each byte of a mask and each value that it can have, the places of its bits.
static BIT_PLACES: [[[u8; 8]; 256]; 8] = {
    let mut table = [[[0; 8]; 256]; 8];
    let mut entry = 0;
    while entry < 8 * 256 {
        let (mut bits, mut index) = (entry as u8, 0);
        while bits != 0 {
            table[entry / 256][entry % 256][index] = (entry / 256 * 8) as u8 + bits.trailing_zeros() as u8;
            (bits, index) = (bits & (bits - 1), index + 1);
        }
        entry += 1;
    }
    table
};

impl<'a> Places<'a> {
    /// With room for the bits of `bytes` bytes.
    #[inline(always)]
    pub fn new(list: &'a mut Vec<u32>, bytes: usize) -> Self {
        list.reserve(bytes + 64);
        let next = list.spare_capacity_mut().as_mut_ptr().cast::<u32>();
        Self { list, next, limit: next.wrapping_add(bytes) }
    }

    /// For masks of about `STEP` bits or fewer.
    #[inline(always)]
    pub fn push<const STEP: usize>(&mut self, base: usize, mut bits: u64) {
        const { assert!(64 % STEP == 0) };
        assert!(self.next <= self.limit);
        let mut slot = self.next;
        self.next = slot.wrapping_add(bits.count_ones() as usize);
        loop {
            for _ in 0..STEP {
                // SAFETY: at most 64 entries are written, and `limit` leaves room for them.
                unsafe { slot.write(base as u32 + bits.trailing_zeros()) };
                (slot, bits) = (slot.wrapping_add(1), bits & bits.wrapping_sub(1));
            }
            if bits == 0 {
                return;
            }
        }
    }

    /// Appends the first `count` of these places. Its branches are the same for any count up to `most_expected`.
    #[inline(always)]
    pub fn push_listed(&mut self, base: usize, places: [u8; 64], count: usize, most_expected: usize) {
        assert!(self.next <= self.limit);
        for part in 0..4 {
            let mut entries = [base as u32; 16];
            for index in 0..16 {
                entries[index] += u32::from(places[16 * part + index]);
            }
            // SAFETY: at most 64 entries are written, and `limit` leaves room for them.
            unsafe { self.next.add(16 * part).cast::<[u32; 16]>().write(entries) };
            if count.max(most_expected) <= 16 * (part + 1) {
                break;
            }
        }
        self.next = self.next.wrapping_add(count.min(64));
    }

    /// Takes the same time however many bits are set.
    #[inline(always)]
    pub fn push_many(&mut self, base: usize, bits: u64) {
        assert!(self.next <= self.limit);
        for index in 0..8 {
            let byte = (bits >> (8 * index)) as u8;
            let mut places = [base as u32; 8];
            for bit in 0..8 {
                places[bit] += u32::from(BIT_PLACES[index][usize::from(byte)][bit]);
            }
            // SAFETY: at most 56 entries come before these eight, and `limit` leaves room for 64.
            unsafe { self.next.cast::<[u32; 8]>().write(places) };
            self.next = self.next.wrapping_add(byte.count_ones() as usize);
        }
    }
}

impl Drop for Places<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `next` is within the list's capacity, and every entry before it has been written.
        unsafe { self.list.set_len(self.next.offset_from_unsigned(self.list.as_ptr())) };
    }
}
