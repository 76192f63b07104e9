//! What the tests of the public interface share.

#![allow(dead_code, reason = "each test program uses a part")]

mod script;

pub use script::log;

use fairscope::{Analysis, Source};
use serde_json::Value;
use std::io::{Read, Write};

pub const SAMPLES: [&str; 6] =
    ["three-frameworks", "starved-by-decliners", "hoarding", "weights", "agents-lost", "crash-loop"];

pub fn sample_path(name: &str) -> String {
    format!("{}/www/samples/{name}.log.gz", env!("CARGO_MANIFEST_DIR"))
}

pub fn sample(name: &str) -> Vec<u8> {
    let mut text = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(sample_path(name)).unwrap()).read_to_end(&mut text).unwrap();
    text
}

pub fn gzip(text: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(text).unwrap();
    packed.finish().unwrap()
}

pub fn analyze(text: impl Into<Vec<u8>>) -> Result<Analysis, fairscope::Error> {
    fairscope::analyze([Source::from_bytes("master.log", text)])
}

pub fn report_of(analysis: &Analysis, clocks: &[&str]) -> Value {
    let instants: Vec<_> = clocks.iter().map(|clock| analysis.instant(clock).unwrap()).collect();
    let mut json = Vec::new();
    analysis.write_json(&instants, &mut json).unwrap();
    serde_json::from_slice(&json).unwrap()
}

pub fn report(text: impl Into<Vec<u8>>, clocks: &[&str]) -> Value {
    report_of(&analyze(text).unwrap(), clocks)
}

/// Objects are compared in the fields that `wanted` names, and lists item by item.
#[track_caller]
pub fn assert_has(actual: &Value, wanted: Value) {
    fn has(actual: &Value, wanted: &Value) -> bool {
        match (actual, wanted) {
            (Value::Object(all), Value::Object(some)) => {
                all.is_empty() >= some.is_empty()
                    && some.iter().all(|(name, wanted)| all.get(name).is_some_and(|actual| has(actual, wanted)))
            }
            (Value::Array(all), Value::Array(each)) => {
                all.len() == each.len() && all.iter().zip(each).all(|(a, b)| has(a, b))
            }
            (Value::Number(a), Value::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-6,
            _ => actual == wanted,
        }
    }
    assert!(has(actual, &wanted), "wanted {wanted}\n   got {actual}");
}
