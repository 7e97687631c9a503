//! Team mode over HTTP: the [`wire`] format, a replica's [`Client`], and the [`server`] with its stores.
//!
//! The rules are the engine's. This crate moves bytes, knows who holds a token, and keeps a server's threads.

pub mod archive;
mod client;
pub mod server;
pub mod store;
pub mod wire;

pub use client::Client;
