//! What a seat says and does not file.
