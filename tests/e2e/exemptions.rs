//! Exemptions that a change brings with it.
