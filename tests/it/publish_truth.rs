//! What is published, and what the screen says of it.
