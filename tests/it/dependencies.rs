//! Lock files, compared by package.
