//! Cargo packages and workspaces.

mod mutate;
