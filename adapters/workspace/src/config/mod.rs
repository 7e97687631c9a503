//! Settings: the table of keys, the layers that give them values, and changes to those layers.

pub(crate) mod cascade;
mod document;
pub(crate) mod edit;
pub(crate) mod keys;
pub(crate) mod kind;
mod layer;
pub(crate) mod listing;
pub(crate) mod typed;
