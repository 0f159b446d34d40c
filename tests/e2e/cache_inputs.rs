//! What a cached verdict depends on.
