//! Drives the real binary on copies of fixture projects, grouped by feature.

mod support;

mod rust_engines;
mod rust_projects;
mod shop;
