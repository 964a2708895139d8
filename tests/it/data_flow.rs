//! The SQL, shell and HTML rules on ordinary flaws.
