//! Loads `benches/sonic`, the library that holds sonic-rs built for the local processor.

#![allow(unsafe_code)]

use anyhow::{Context, Result};
use libloading::{Library, library_filename};

use crate::corpus::project_path;

/// A function of the library, which stays loaded for good.
///
/// # Safety
///
/// `F` is the type of the function called `name`.
pub unsafe fn function<F: Copy>(name: &str) -> Result<F> {
    let path = project_path("benches/target/native/release").join(library_filename("sonic"));
    // SAFETY: the library is our own and runs nothing when it is loaded.
    let library = unsafe { Library::new(&path) }
        .with_context(|| format!("cannot load {}: run `just build-sonic`", path.display()))?;
    // SAFETY: the caller's promise.
    Ok(*unsafe { Box::leak(Box::new(library)).get::<F>(name) }?)
}
