//! Credentials on every way out.
