//! The crate as its callers see it, on real files and real git repositories.

mod cascade;
mod code_repo;
mod editing;
mod identity;
mod opt_in;
mod scratch;
mod trust;
