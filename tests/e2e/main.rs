//! Drives the real binary on copies of fixture projects, grouped by feature.

mod support;

mod shop;
