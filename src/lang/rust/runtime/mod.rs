//! Code that the user's compiler builds, and that runs in or around the user's processes.
//! It uses nothing but the standard library, and is compiled into fang only for its tests.

#[cfg(test)]
mod items;
#[cfg_attr(
    not(test),
    expect(dead_code, reason = "some words are the probes' alone")
)]
pub mod layout;
#[cfg(test)]
mod probes;
#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod server;
#[cfg(test)]
mod shim;
#[cfg(test)]
mod switches;

/// The crate that instrumented code calls.
pub const CRATE: &str = "fang_runtime";

/// By file name. `shim.rs` and `fang_runtime.rs` are the roots of the two crates.
pub const SOURCES: &[(&str, &str)] = &[
    ("items.rs", include_str!("items.rs")),
    ("layout.rs", include_str!("layout.rs")),
    ("switches.rs", include_str!("switches.rs")),
    ("probes.rs", include_str!("probes.rs")),
    ("server.rs", include_str!("server.rs")),
    ("shim.rs", include_str!("shim.rs")),
    (
        "fang_runtime.rs",
        "#![no_std]\nmod items;\nmod layout;\nmod probes;\nmod switches;\npub use items::Items;\n\
         #[cfg(all(target_os = \"linux\", target_env = \"gnu\"))]\nmod server;\n\
         pub use probes::{Assigned, Overwritten, peek, see};\npub use switches::{mark, site, tick};\n",
    ),
];
