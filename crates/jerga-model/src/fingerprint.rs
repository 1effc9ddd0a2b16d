//! Hashes that tell whether two models, runs or cached results are the same.

use std::collections::BTreeMap;

use jerga_kernels::Tensor;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

/// A hash of values and tensors. Values are hashed as the JSON that files hold, so no name in the code affects it.
#[derive(Default)]
pub struct Fingerprint(Xxh3);

impl Fingerprint {
    /// The hash of one value.
    pub fn of(value: &impl Serialize) -> u128 {
        Self::default().value(value).finish()
    }

    /// Adds a value.
    pub fn value(&mut self, value: &impl Serialize) -> &mut Self {
        self.bytes(&serde_json::to_vec(value).expect("JSON can hold every value that is hashed")).bytes(b"\n")
    }

    /// Adds bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(bytes);
        self
    }

    /// Adds each tensor's name, type, shape and values. A model file's checksum depends on this layout.
    pub fn tensors(&mut self, tensors: &BTreeMap<String, Tensor>) -> &mut Self {
        for (name, tensor) in tensors {
            let shape: Vec<String> = tensor.shape().iter().map(usize::to_string).collect();
            self.bytes(format!("\n{name} {} {}\n", tensor.dtype(), shape.join(",")).as_bytes());
            self.bytes(tensor.bytes());
        }
        self
    }

    /// The hash of all that was added.
    pub fn finish(&self) -> u128 {
        self.0.digest128()
    }
}
