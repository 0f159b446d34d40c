//! A damaged history.
