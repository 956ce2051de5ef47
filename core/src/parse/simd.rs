//! The only code that differs by processor: 64 bytes to a bit mask, 32 digits to four numbers, and the like.

/// Work that is compiled once for each instruction set. `run` must be `#[inline(always)]`, as must all that it calls
/// in its hot loops, or it would be compiled without the set's features.
pub(crate) trait Kernel {
    type Output;

    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// One instruction set. Having a value of the type proves that this processor has the set.
pub(crate) trait Simd: Copy {
    /// Bit `i` is set where `block[i] == byte`.
    fn equal(self, block: &[u8; 64], byte: u8) -> u64;

    /// Bit `i` is set where an odd number of bits up to and including `i` are set.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
    }

    /// The number that each word's eight digits make, the first digit in the lowest byte, and a bit for each word in
    /// which no byte is above 9.
    #[inline(always)]
    fn numbers(self, words: [u64; 4]) -> ([u32; 4], u32) {
        let (mut numbers, mut valid) = ([0; 4], 0);
        for index in 0..4 {
            numbers[index] = combine_digits(words[index], 10_000) as u32;
            valid |= u32::from(non_digits(words[index]) == 0) << index;
        }
        (numbers, valid)
    }

    /// The places of the set bits, rising, and then bytes of no meaning. `None` where no one instruction gives them.
    #[inline(always)]
    fn bit_places(self, _bits: u64) -> Option<[u8; 64]> {
        None
    }

    /// The table's entry at each of these places, which are taken modulo eight.
    #[inline(always)]
    fn look_up(self, table: [u32; 8], mut places: [u32; 8]) -> [u32; 8] {
        for index in 0..8 {
            places[index] = table[places[index] as usize % 8];
        }
        places
    }

    /// Says that the memory at this address, valid or not, will soon be read.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}
}

/// Not zero if any byte is above 9.
#[inline(always)]
pub(crate) fn non_digits(digits: u64) -> u64 {
    (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080
}

/// The number that the first four digits make, times `weight`, plus the number that the last four make.
#[inline(always)]
pub(crate) fn combine_digits(digits: u64, weight: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(weight << 32 | 1) >> 32
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Isa {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Sse2(x86::Sse2),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(arm::Neon),
}

impl Isa {
    pub const PORTABLE: Self = Self::Portable(Portable);

    /// Every set that this processor has, the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        let sets = [
            Some(Self::PORTABLE),
            #[cfg(target_arch = "x86_64")]
            Some(Self::Sse2(x86::Sse2)),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            Some(Self::Neon(arm::Neon)),
        ];
        sets.into_iter().flatten()
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            Self::Portable(simd) => kernel.run(simd),
            #[cfg(target_arch = "x86_64")]
            Self::Sse2(simd) => kernel.run(simd),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `detect` makes an `Avx2`, and it checks these features.
            Self::Avx2(simd) => unsafe { simd.run(kernel) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `detect` makes an `Avx512`, and it checks these features.
            Self::Avx512(simd) => unsafe { simd.run(kernel) },
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => kernel.run(simd),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Portable;

impl Simd for Portable {
    #[inline(always)]
    fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7F; 8]);
        block.as_chunks().0.iter().rev().fold(0, |mask, word| {
            let difference = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([byte; 8]);
            let zero_bytes = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
            // The product gathers each byte's high bit in the top byte.
            mask << 8 | zero_bytes.wrapping_mul(0x0002_0408_1020_4081) >> 56
        })
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Kernel, Simd};

    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Sse2;

    impl Simd for Sse2 {
        #[inline(always)]
        fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
            let mut mask = 0;
            for index in 0..4 {
                let part = &block[16 * index..][..16];
                // SAFETY: every x86-64 processor has SSE2, and the load is of `part`.
                let bits = unsafe {
                    _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(part.as_ptr().cast()), _mm_set1_epi8(byte as i8)))
                };
                mask |= u64::from(bits as u16) << (16 * index);
            }
            mask
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            (is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt")
                && is_x86_feature_detected!("pclmulqdq"))
            .then_some(Self(()))
        }

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,pclmulqdq")]
        pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
            kernel.run(self)
        }
    }

    impl Simd for Avx2 {
        #[inline(always)]
        fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
            // SAFETY: `self` proves AVX2, and the two loads are of the halves of `block`.
            unsafe {
                let wanted = _mm256_set1_epi8(byte as i8);
                let low = _mm256_cmpeq_epi8(_mm256_loadu_si256(block.as_ptr().cast()), wanted);
                let high = _mm256_cmpeq_epi8(_mm256_loadu_si256(block[32..].as_ptr().cast()), wanted);
                u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
            }
        }

        #[inline(always)]
        fn prefix_xor(self, bits: u64) -> u64 {
            // SAFETY: `self` proves PCLMULQDQ.
            unsafe {
                _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1))) as u64
            }
        }

        #[inline(always)]
        fn numbers(self, words: [u64; 4]) -> ([u32; 4], u32) {
            // SAFETY: `self` proves AVX2, and any bits are valid in both the arrays and the vectors.
            unsafe {
                let digits = transmute::<[u64; 4], __m256i>(words);
                let valid = _mm256_cmpeq_epi64(_mm256_subs_epu8(digits, _mm256_set1_epi8(9)), _mm256_setzero_si256());
                let pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
                let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
                let packed = _mm_packus_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256::<1>(fours));
                let eights = _mm_madd_epi16(packed, _mm_set1_epi32(1 << 16 | 10_000));
                (transmute::<__m128i, [u32; 4]>(eights), _mm256_movemask_pd(_mm256_castsi256_pd(valid)) as u32)
            }
        }

        #[inline(always)]
        fn look_up(self, table: [u32; 8], places: [u32; 8]) -> [u32; 8] {
            // SAFETY: `self` proves AVX2, and any bits are valid in both the arrays and the vectors.
            unsafe {
                let [table, places] = transmute::<[[u32; 8]; 2], [__m256i; 2]>([table, places]);
                transmute::<__m256i, [u32; 8]>(_mm256_permutevar8x32_epi32(table, places))
            }
        }

        #[inline(always)]
        fn prefetch(self, address: *const u8) {
            // SAFETY: a prefetch never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Avx512(Avx2);

    impl Avx512 {
        /// VBMI2 also marks the processors that do not slow down for 512-bit work.
        pub fn detect() -> Option<Self> {
            let present = is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512cd")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512vbmi2");
            Avx2::detect().filter(|_| present).map(Self)
        }

        #[target_feature(
            enable = "avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi2,avx2,bmi1,bmi2,lzcnt,popcnt,pclmulqdq"
        )]
        pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
            kernel.run(self)
        }
    }

    impl Simd for Avx512 {
        #[inline(always)]
        fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
            // SAFETY: `self` proves AVX-512BW, and the load is of `block`.
            unsafe { _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block.as_ptr().cast()), _mm512_set1_epi8(byte as i8)) }
        }

        #[inline(always)]
        fn prefix_xor(self, bits: u64) -> u64 {
            self.0.prefix_xor(bits)
        }

        #[inline(always)]
        fn numbers(self, words: [u64; 4]) -> ([u32; 4], u32) {
            self.0.numbers(words)
        }

        #[inline(always)]
        fn bit_places(self, bits: u64) -> Option<[u8; 64]> {
            let places: [u8; 64] = std::array::from_fn(|place| place as u8);
            // SAFETY: `self` proves VBMI2, and any bits are valid in both the arrays and the vectors.
            unsafe {
                let places = transmute::<[u8; 64], __m512i>(places);
                Some(transmute::<__m512i, [u8; 64]>(_mm512_mask_compress_epi8(places, bits, places)))
            }
        }

        #[inline(always)]
        fn look_up(self, table: [u32; 8], places: [u32; 8]) -> [u32; 8] {
            self.0.look_up(table, places)
        }

        #[inline(always)]
        fn prefetch(self, address: *const u8) {
            self.0.prefetch(address);
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use super::Simd;

    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Neon;

    impl Simd for Neon {
        #[inline(always)]
        fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
            const WEIGHTS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
            // SAFETY: every AArch64 processor has NEON, and each load is of 16 bytes of `block` or of `WEIGHTS`.
            unsafe {
                let (wanted, weights) = (vdupq_n_u8(byte), vld1q_u8(WEIGHTS.as_ptr()));
                let part = |at: usize| vandq_u8(vceqq_u8(vld1q_u8(block[at..].as_ptr()), wanted), weights);
                let sums = vpaddq_u8(vpaddq_u8(part(0), part(16)), vpaddq_u8(part(32), part(48)));
                vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
            }
        }
    }
}
