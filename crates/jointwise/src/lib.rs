//! Jointwise.
