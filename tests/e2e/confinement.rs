//! Mutants that would change files outside their copy.
