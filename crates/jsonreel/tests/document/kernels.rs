//! Which kernels run, and how one is chosen.

use std::env;

use jsonreel::{Document, ErrorKind, Kernel, Options};

use crate::support::corpus::note;

/// Every other test loops over the supported kernels, so a missing one would pass unnoticed.
#[test]
fn the_expected_kernels_run() {
    let running = Kernel::supported().map(|kernel| kernel.name()).collect::<Vec<_>>().join(",");
    note(&format!("the kernels under test are {running}"));
    assert!(Kernel::Portable.is_supported());
    if let Ok(expected) = env::var("JSONREEL_EXPECT_KERNELS") {
        assert_eq!(running, expected);
    }
}

#[test]
fn the_default_is_the_named_kernel_or_else_the_best() {
    let best = Kernel::supported().next().unwrap();
    let named = env::var("JSONREEL_KERNEL").ok().map(|name| name.parse().unwrap());
    assert_eq!(Kernel::detect().unwrap(), named.unwrap_or(best));
}

#[test]
fn a_kernel_that_the_processor_lacks_is_an_error() {
    let missing: Vec<_> = Kernel::ALL.into_iter().filter(|kernel| !kernel.is_supported()).collect();
    assert!(!missing.is_empty(), "no processor has both NEON and AVX2");
    for kernel in missing {
        let error = Document::parse_with(b"[1]", Options::new().kernel(kernel)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnsupportedKernel);
        assert!(error.to_string().contains(kernel.name()), "{error}");
    }
}

#[test]
fn kernels_are_known_by_name() {
    assert_eq!(
        Kernel::ALL.map(|kernel| kernel.to_string()),
        ["avx512", "avx2", "neon", "portable"]
    );
    for kernel in Kernel::ALL {
        assert_eq!(kernel.name().parse::<Kernel>().unwrap(), kernel);
    }
    assert!("sse9".parse::<Kernel>().unwrap_err().to_string().contains("sse9"));
}
