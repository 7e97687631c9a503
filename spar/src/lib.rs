//! A loop that has you predict before the agent writes.
