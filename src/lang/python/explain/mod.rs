//! Works out, from the syntax alone, what to watch in order to say why a mutant survived. Pure.

mod ancestors;
mod guards;
mod subject;

use super::mutate::span as span_of;
use ancestors::{ancestors, position_of};
pub use guards::{Guard, guards};
pub use subject::{Capture, Observable, subject};
