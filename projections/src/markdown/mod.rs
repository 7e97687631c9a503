mod stamp;
pub(crate) mod state;
