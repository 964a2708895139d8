//! No history of pushes and rulings softens the verdict.
