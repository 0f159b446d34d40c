//! Diff files as people save them.
