//! One input on several threads, through the public API.

#[path = "../support/mod.rs"]
mod support;

mod calls;
mod compare;
mod cuts;
mod lenient;
mod pool;
mod supplies;

use support::{generate, oracle};
