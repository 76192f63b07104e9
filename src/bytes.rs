//! Comparing, hashing and searching the few bytes of an id or a word, for the code that every line of a log passes.

use std::ops::RangeInclusive;
use wide::u8x16;

/// A product with it has something of every bit in its upper ones.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// `one == other`. That is a call, which in WebAssembly goes byte by byte; and ids differ at their ends.
#[inline(always)]
pub fn is_same(one: &[u8], other: &[u8]) -> bool {
    match one.len() {
        length if length != other.len() => false,
        16.. => is_same_by(one, other, |a, b| u8x16::from_array(a) == u8x16::from_array(b)),
        8.. => is_same_by(one, other, |a, b| u64::from_ne_bytes(a) == u64::from_ne_bytes(b)),
        4.. => is_same_by(one, other, |a, b| u32::from_ne_bytes(a) == u32::from_ne_bytes(b)),
        _ => one.iter().zip(other).all(|(a, b)| a == b),
    }
}

#[inline(always)]
fn is_same_by<const N: usize>(one: &[u8], other: &[u8], is_equal: impl Fn([u8; N], [u8; N]) -> bool) -> bool {
    let is_equal = |(a, b): (&[u8; N], &[u8; N])| is_equal(*a, *b);
    one.last_chunk().zip(other.last_chunk()).is_some_and(is_equal)
        && one.as_chunks().0.iter().zip(other.as_chunks().0).all(is_equal)
}

/// The usual hashers multiply to 128 bits, which WebAssembly cannot, or take four bytes at a time there.
#[inline]
pub fn hash(text: &str) -> u32 {
    let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(SPREAD).rotate_left(29);
    let word = |bytes: Option<&[u8; 8]>| bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes));
    let halves = |bytes: &[u8]| (word(bytes.first_chunk()), word(bytes.last_chunk()));
    let bytes = text.as_bytes();
    let end = &bytes[bytes.len().saturating_sub(16)..];
    let last = match end.len() {
        8.. => halves(end),
        _ => (end.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)), 0),
    };
    // Neither half waits for the other's product.
    let take = |(low, high), (first, second)| (mix(low, first), mix(high, second));
    let pairs = bytes.as_chunks::<16>().0.iter().map(|pair| halves(pair));
    let (low, high) = pairs.fold(take((bytes.len() as u64, 0), last), take);
    (mix(mix(low, 0), high).rotate_right(29) >> 32) as u32
}

/// Sixteen bits from the length and the first and last few bytes, which is where ids differ.
#[inline(always)]
pub fn hash_of_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    let ends = match bytes.first_chunk().zip(bytes.last_chunk()) {
        Some((first, last)) => u64::from_le_bytes(*first).wrapping_mul(SPREAD) ^ u64::from_le_bytes(*last),
        None => bytes.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    ((ends ^ ends >> 32).wrapping_add(bytes.len() as u64).wrapping_mul(SPREAD) >> 48) as usize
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
    let Some(last) = text.last_chunk() else {
        return (start..text.len()).find(|place| passing(&[text[*place]; 16]) != 0);
    };
    let found = passing(last) >> (start + 16 - text.len());
    (found != 0).then(|| start + found.trailing_zeros() as usize)
}

/// The same, for a place that is a line's length away in a long text.
#[inline(always)]
pub fn first_far_from(text: &[u8], mut start: usize, test: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    while let Some([a, b, c, d]) = text.get(start..)?.as_chunks::<16>().0.first_chunk() {
        let passing = |bytes: &[u8; 16]| test(u8x16::from_array(*bytes));
        let (a, b, c, d) = (passing(a), passing(b), passing(c), passing(d));
        if (a | b | c | d).to_bitmask() != 0 {
            let bits = |passed: u8x16| u64::from(passed.to_bitmask());
            return Some(start + (bits(a) | bits(b) << 16 | bits(c) << 32 | bits(d) << 48).trailing_zeros() as usize);
        }
        start += 64;
    }
    first_from(text, start, test)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn one_byte_anywhere_makes_a_difference(one in "[ab]{1,70}", place: proptest::sample::Index) {
            let mut other = one.clone().into_bytes();
            assert!(is_same(one.as_bytes(), &other) && !is_same(one.as_bytes(), &other[1..]));
            *place.get_mut(&mut other) = b'c';
            assert!(!is_same(one.as_bytes(), &other));
        }

        #[test]
        fn finds_from_afar_what_a_plain_loop_does(text in "(a{0,150}[0-9é]){0,3}a{0,80}", start in 0..70_usize) {
            let wanted = (start..text.len()).find(|place| text.as_bytes()[*place] != b'a');
            assert_eq!(first_far_from(text.as_bytes(), start, |bytes| !is(bytes, b'a')), wanted);
        }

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
