//! Comparing, hashing and searching the few bytes of an id or a word, for the code that every line of a log passes.

use std::ops::RangeInclusive;
use wide::u8x16;

/// `one == other`. That is a call, which in WebAssembly goes byte by byte; and ids differ at their ends.
#[inline(always)]
pub fn is_same(one: &[u8], other: &[u8]) -> bool {
    match (one.last_chunk::<8>(), other.last_chunk::<8>()) {
        _ if one.len() != other.len() => false,
        (Some(end), Some(other_end)) => {
            let is_equal = |(a, b): (&[u8; 8], &[u8; 8])| u64::from_ne_bytes(*a) == u64::from_ne_bytes(*b);
            is_equal((end, other_end)) && one.as_chunks().0.iter().zip(other.as_chunks().0).all(is_equal)
        }
        _ => one.iter().zip(other).all(|(a, b)| a == b),
    }
}

/// The usual hashers multiply to 128 bits, which WebAssembly cannot, or take four bytes at a time there.
#[inline]
pub fn hash(text: &str) -> u32 {
    let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let (words, rest) = text.as_bytes().as_chunks();
    let last = match text.as_bytes().last_chunk() {
        Some(end) => u64::from_le_bytes(*end),
        None => rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    let whole = words.iter().fold(text.len() as u64, |hash, word| mix(hash, u64::from_le_bytes(*word)));
    (mix(mix(whole, last), 0).rotate_right(29) >> 32) as u32
}

#[inline(always)]
pub fn is(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
pub fn is_within(bytes: u8x16, range: RangeInclusive<u8>) -> u8x16 {
    bytes.max(u8x16::splat(*range.start())).min(u8x16::splat(*range.end())).simd_eq(bytes)
}

/// The first place from `start` on that passes `test`. A loop over each byte would guess its end wrongly.
#[inline(always)]
pub fn first_from(text: &[u8], mut start: usize, test: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    let passing = |bytes: &[u8; 16]| test(u8x16::from_array(*bytes)).to_bitmask();
    while let Some(bytes) = text.get(start..)?.first_chunk() {
        match passing(bytes) {
            0 => start += 16,
            found => return Some(start + found.trailing_zeros() as usize),
        }
    }
    let left = text.len() - start;
    let found = match text.last_chunk() {
        Some(last) => passing(last) >> (16 - left),
        None => passing(&padded(&text[start..])),
    };
    Some(found.trailing_zeros() as usize).filter(|found| *found < left).map(|found| start + found)
}

#[inline(never)]
fn padded(text: &[u8]) -> [u8; 16] {
    std::array::from_fn(|place| text.get(place).copied().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn finds_what_a_plain_loop_does(text in "(a{0,20}[0-9é]){0,3}a{0,20}", start in 0..70_usize) {
            let wanted = (start..text.len()).find(|place| text.as_bytes()[*place] != b'a');
            assert_eq!(first_from(text.as_bytes(), start, |bytes| !is(bytes, b'a')), wanted);
            let wanted = (start..text.len()).find(|place| text.as_bytes()[*place].is_ascii_digit());
            assert_eq!(first_from(text.as_bytes(), start, |bytes| is_within(bytes, b'0'..=b'9')), wanted);
        }
    }

    #[test]
    fn ids_that_count_up_spread_over_the_hashes() {
        let ids =
            (0..100_000).map(|number| format!("container_1798198937816_{:04}_01_{:06}", number / 50, number % 50));
        let hashes: Vec<_> = ids.map(|id| hash(&id)).collect();
        let distinct =
            |mask: u32| hashes.iter().map(|hash| hash & mask).collect::<std::collections::BTreeSet<_>>().len();
        // Of random numbers, one or two would be the same, and 51,286 would differ in 16 of their bits.
        assert!(distinct(u32::MAX) > 99_990);
        assert!(distinct(0xffff) > 50_000 && distinct(0xffff_0000) > 50_000);
    }
}
