//! What a comparison keeps of text that is too large to hold for every observation.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::features::words;
use super::times;

const BUCKETS: usize = 128;
const MOST_TIMES: usize = 8;

/// Each word goes into the hash of one bucket. A word that varies by itself, such as a trace ID,
/// spoils only its own bucket, so one that follows the cause still shows.
pub(super) struct Sketch {
    buckets: [u32; BUCKETS],
    length: usize,
    /// The first few, as they are, since times are compared apart from words.
    times: Vec<String>,
}

impl Sketch {
    pub fn new() -> Self {
        Self { buckets: [0; BUCKETS], length: 0, times: Vec::new() }
    }

    pub fn add(&mut self, field: &str, text: &str) {
        let room = MOST_TIMES - self.times.len();
        self.times.extend(times::find_all(text).take(room).map(String::from));
        let masked = times::mask_all(text);
        self.length += masked.len();
        let mut of_field = DefaultHasher::new();
        field.hash(&mut of_field);
        let mut add = |feature: &str| {
            let mut hasher = of_field.clone();
            feature.hash(&mut hasher);
            let hash = hasher.finish();
            let bucket = &mut self.buckets[hash as usize % BUCKETS];
            *bucket = bucket.wrapping_add((hash >> 32) as u32);
        };
        words(&masked).chain([&*masked]).for_each(&mut add);
    }

    /// One word for the length and for each bucket, to be compared like any other text.
    pub fn to_text(&self) -> String {
        let buckets = self.buckets.iter().enumerate();
        let hashes: Vec<_> =
            buckets.map(|(index, hash)| format!("{index:02x}{hash:08x}")).collect();
        format!("[{} bytes; {} hashes {}]", self.length, self.times.join(" "), hashes.join(" "))
    }
}
