//! The wire format, the client and the team server.
