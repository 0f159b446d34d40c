//! Drives the real binary on copies of fixture projects, grouped by feature.

mod pythons;
mod support;
mod why;

mod bad_input;
mod cache;
mod controls;
mod databases;
mod detection;
mod diffs;
mod formats;
mod gates;
mod ignoring;
mod import_faults;
mod imports;
mod kept_work;
mod mcp;
mod monorepos;
mod other_tools;
mod overrides;
mod parallel_suites;
mod processes;
mod python_setups;
mod python_verdicts;
mod regions;
mod retests;
mod rust_builds;
mod rust_commands;
mod rust_controls;
mod rust_engines;
mod rust_projects;
mod services;
mod shards;
mod shop;
mod small;
mod snapshots;
