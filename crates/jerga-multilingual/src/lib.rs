//! The ready model `multilingual`. It is apart from the built-in model because a crate may take only 10 MB.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

/// Its model file, which is linked to its encoder.
pub static MODEL: &[u8] = include_bytes!("../multilingual.jerga");
