//! Nothing that the person types is lost.
