//! Python projects.

mod mutate;
