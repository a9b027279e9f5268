//! A fully validating SIMD JSON engine.
