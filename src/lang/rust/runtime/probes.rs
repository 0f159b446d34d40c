//! Notes the values that pass through instrumented code, and hands them on unchanged.
//!
//! A value is read only if the name of its type is a primitive's, so no code of the user's runs.

use core::any::type_name;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::layout::*;
use super::switches::{MAY_BE_OBSERVED, shared_memory, words};

type Value = [u64; VALUE_WORDS];

// The generic functions are compiled with the user's code, unoptimised, so they do little.

pub fn see<T>(probe: usize, role: u8, value: T) -> T {
    // SAFETY: see the flag itself.
    if unsafe { MAY_BE_OBSERVED } {
        peek(probe, role, &value);
    }
    value
}

pub fn peek<T: ?Sized>(probe: usize, role: u8, value: &T) -> &T {
    // SAFETY: the name is that of the type that the pointer points to.
    unsafe {
        if MAY_BE_OBSERVED {
            note(probe, role, type_name::<T>(), (value as *const T).cast());
        }
    }
    value
}

/// Lends a place to an assignment, and notes what it holds afterwards.
pub struct Assigned<'a, T: ?Sized>(pub usize, pub &'a mut T);

impl<T: ?Sized> Drop for Assigned<'_, T> {
    fn drop(&mut self) {
        peek(self.0, AS_VALUE, self.1);
    }
}

/// Lends a place to an assignment, and notes whether that changed it.
pub struct Overwritten<'a, T> {
    pub place: &'a mut T,
    probe: usize,
    before: Value,
}

impl<'a, T> Overwritten<'a, T> {
    pub fn new(probe: usize, place: &'a mut T) -> Self {
        let before = value_of(place);
        Self {
            place,
            probe,
            before,
        }
    }
}

impl<T> Drop for Overwritten<'_, T> {
    fn drop(&mut self) {
        let has_changed = self.before[0] == OPAQUE || self.before != value_of(self.place);
        peek(self.probe, AS_VALUE, &has_changed);
    }
}

fn value_of<T>(value: &T) -> Value {
    // SAFETY: the name is that of the value's type.
    unsafe {
        match MAY_BE_OBSERVED {
            true => read(type_name::<T>(), (value as *const T).cast()),
            false => [OPAQUE, 0, 0],
        }
    }
}

/// # Safety
/// `at` must point to a value of the type that has this name.
#[inline(never)]
unsafe fn note(probe: usize, role: u8, name: &str, at: *const u8) {
    let shared_memory = shared_memory();
    // SAFETY: the memory holds as many records as its header counts, and then the log.
    unsafe {
        let [sites, probes] =
            [SITE_COUNT, PROBE_COUNT].map(|it| (*shared_memory)[it].load(Relaxed) as usize);
        if probe >= probes {
            return;
        }
        let record = words(shared_memory, probe_record(sites, probe), PROBE_WORDS);
        if record[ORDER].load(Relaxed) != 0 {
            let log = words(
                shared_memory,
                probe_record(sites, probes),
                LOG_VALUES * VALUE_WORDS,
            );
            match role {
                AS_VALUE => add_value(record, log, read(name, at)),
                _ => add_operand(record, role, read(name, at)),
            }
        }
    }
}

fn add_value(record: &[AtomicU64], log: &[AtomicU64], value: Value) {
    let earlier = record[HITS].fetch_add(1, Relaxed) as usize;
    let digest = value.into_iter().fold(record[DIGEST].load(Relaxed), mix);
    record[DIGEST].store(digest, Relaxed);
    if earlier == 0 {
        store(&record[FIRST..], value);
    } else if load(&record[FIRST..]) != value && record[HAS_OTHER].swap(1, Relaxed) == 0 {
        store(&record[OTHER..], value);
    }
    if record[ORDER].load(Relaxed) & LOG != 0 && earlier < LOG_VALUES {
        store(&log[earlier * VALUE_WORDS..], value);
    }
}

fn add_operand(record: &[AtomicU64], role: u8, value: Value) {
    let spoil = || record[IS_SPOILED].store(1, Relaxed);
    if role == AS_LEFT {
        // Recursion, another thread or an early exit came between two operands.
        if record[IS_PENDING].swap(1, Relaxed) != 0 {
            spoil();
        }
        return store(&record[PENDING..], value);
    }
    let left = load(&record[PENDING..]);
    match distance(left, value) {
        Some(distance) => {
            let is_first = record[PAIRS].fetch_add(1, Relaxed) == 0;
            if is_first || distance < f64::from_bits(record[DISTANCE].load(Relaxed)) {
                record[DISTANCE].store(distance.to_bits(), Relaxed);
                store(&record[CLOSEST_LEFT..], left);
                store(&record[CLOSEST_RIGHT..], value);
            }
        }
        None => spoil(),
    }
    record[IS_PENDING].store(0, Relaxed);
}

/// Zero only if they are equal.
fn distance(left: Value, right: Value) -> Option<f64> {
    let bits = |[_, low, high]: Value| u128::from(low) | u128::from(high) << 64;
    let (a, b) = (f64::from_bits(left[1]), f64::from_bits(right[1]));
    Some(match left[0] {
        kind if kind != right[0] => return None,
        SIGNED => (bits(left) as i128).abs_diff(bits(right) as i128) as f64,
        UNSIGNED | CHAR => bits(left).abs_diff(bits(right)) as f64,
        FLOAT_32 | FLOAT_64 if a == b => 0.0,
        FLOAT_32 | FLOAT_64 if a.is_nan() || b.is_nan() => f64::INFINITY,
        FLOAT_32 | FLOAT_64 => a.max(b) - a.min(b),
        _ => return None,
    })
}

/// # Safety
/// As for `note`.
unsafe fn read(name: &str, at: *const u8) -> Value {
    // SAFETY: any other type's name starts with its crate's, or with punctuation.
    let (kind, bits) = unsafe {
        match name {
            "bool" => (BOOL, *at as u128),
            "char" => (CHAR, *at.cast::<u32>() as u128),
            "u8" => (UNSIGNED, *at as u128),
            "u16" => (UNSIGNED, *at.cast::<u16>() as u128),
            "u32" => (UNSIGNED, *at.cast::<u32>() as u128),
            "u64" => (UNSIGNED, *at.cast::<u64>() as u128),
            "u128" => (UNSIGNED, *at.cast::<u128>()),
            "usize" => (UNSIGNED, *at.cast::<usize>() as u128),
            "i8" => (SIGNED, *at.cast::<i8>() as u128),
            "i16" => (SIGNED, *at.cast::<i16>() as u128),
            "i32" => (SIGNED, *at.cast::<i32>() as u128),
            "i64" => (SIGNED, *at.cast::<i64>() as u128),
            "i128" => (SIGNED, *at.cast::<u128>()),
            "isize" => (SIGNED, *at.cast::<isize>() as u128),
            "f32" => (FLOAT_32, f64::from(*at.cast::<f32>()).to_bits().into()),
            "f64" => (FLOAT_64, (*at.cast::<f64>()).to_bits().into()),
            "core::cmp::Ordering" => (ORDERING, *at.cast::<i8>() as u128),
            "&str" => text(at.cast::<&str>().read().as_bytes()),
            _ => match name.strip_prefix('&') {
                Some(target) if !target.contains(['(', '[', ':', ' ']) => {
                    return read(target, *at.cast());
                }
                _ => (OPAQUE, 0),
            },
        }
    };
    [kind, bits as u64, (bits >> 64) as u64]
}

fn text(bytes: &[u8]) -> (u64, u128) {
    if bytes.len() > size_of::<u128>() {
        let digest = bytes.iter().map(|&byte| byte.into()).fold(0, mix);
        return (LONG_TEXT, digest.into());
    }
    let bits = bytes
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
    (SHORT_TEXT + bytes.len() as u64, bits)
}

fn mix(digest: u64, word: u64) -> u64 {
    let product = (digest ^ word)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

fn load(from: &[AtomicU64]) -> Value {
    core::array::from_fn(|index| from[index].load(Relaxed))
}

fn store(to: &[AtomicU64], value: Value) {
    for (word, bits) in to.iter().zip(value) {
        word.store(bits, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::rust::fast::Value as Seen;

    fn value<T>(value: T) -> Value {
        // SAFETY: the name is the value's type's.
        unsafe { read(type_name::<T>(), (&raw const value).cast()) }
    }

    #[test]
    fn primitives_are_shown_as_rust_writes_them_and_nothing_else_is_read() {
        let shown = [
            value(true),
            value('é'),
            value(&&7u16),
            value(-3i8),
            value(u128::MAX),
            value(0.1f32),
            value("a\"é"),
            value(1.cmp(&2)),
        ];
        assert_eq!(
            shown.map(|it| Seen(it).shown().unwrap()),
            [
                "true",
                "'é'",
                "7",
                "-3",
                &u128::MAX.to_string(),
                "0.1",
                "\"a\\\"é\"",
                "Ordering::Less"
            ]
        );
        assert_eq!(
            [value(()), value(Some(1)), value(&[1u8][..]), value(&mut 1)],
            [[OPAQUE, 0, 0]; 4]
        );
        let long = ["longer than sixteen a", "longer than sixteen b"].map(value);
        assert!(long[0] != long[1] && Seen(long[0]).shown().is_none());
    }

    #[test]
    fn the_closest_operands_are_kept_unless_another_pair_comes_between() {
        let record = [const { AtomicU64::new(0) }; PROBE_WORDS];
        for (left, right) in [(-9, 9), (-1, 1), (5, 1)] {
            add_operand(&record, AS_LEFT, value(left));
            add_operand(&record, AS_RIGHT, value(right));
        }
        assert_eq!(load(&record[CLOSEST_LEFT..]), value(-1));
        assert_eq!(record[IS_SPOILED].load(Relaxed), 0);
        add_operand(&record, AS_LEFT, value(1));
        add_operand(&record, AS_LEFT, value(2));
        assert_eq!(record[IS_SPOILED].load(Relaxed), 1);
    }

    #[test]
    fn without_an_order_values_pass_through() {
        let mut total = see(0, AS_VALUE, 1);
        *Assigned(0, &mut total).1 += *peek(0, AS_LEFT, &2);
        assert_eq!(total, 3);
        *Overwritten::new(0, &mut total).place = 4;
        assert_eq!(total, 4);
    }
}
