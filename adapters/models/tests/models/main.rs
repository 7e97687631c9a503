mod commands;
mod http;
mod server;

use std::path::Path;
use std::time::Duration;

use spor_models::{Backend, Failure, Reply};

/// Long enough that only a hang reaches it.
const PATIENCE: Duration = Duration::from_secs(60);

fn ask(backend: &Backend) -> Result<Reply, Failure> {
    backend.complete("Why?", Path::new("."), PATIENCE)
}
