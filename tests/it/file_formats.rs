//! Notebooks, UTF-16 and files that a name alone would excuse.
