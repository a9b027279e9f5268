//! What the test binaries and the fuzz targets share.

#![allow(dead_code, reason = "each binary uses a part")]

pub mod corpus;
pub mod generate;
pub mod oracle;
pub mod property;
