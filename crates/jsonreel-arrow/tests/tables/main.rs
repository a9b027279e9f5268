//! Tests of the public interface, as one binary.

#[cfg(feature = "tokio")]
mod async_reading;
mod drift;
mod field_reports;
mod filters;
mod folders;
mod formats;
mod generators;
mod inputs;
mod maps;
mod notes;
mod picking;
mod properties;
mod reading;
mod salvage;
mod shapes;
mod sniffing;
mod support;
mod threads;
mod values;
mod writing;
