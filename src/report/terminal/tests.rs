//! Snapshots of hand-built reports.
