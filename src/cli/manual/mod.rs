//! Tests that keep the manual true to the code. `tests/e2e/getting_started.rs` runs its first page.

mod examples;
mod links;
mod page;
mod reference;
