//! An append-only log of content-addressed events.
