#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fang::fuzz::typescript(bytes));
