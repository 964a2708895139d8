//! Reviews in unusual states of a clone.
