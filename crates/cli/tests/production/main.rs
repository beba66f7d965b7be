//! The server beside the real things that it meets in production.

#[allow(dead_code)]
#[path = "../suite/office.rs"]
mod office;
#[allow(dead_code)]
#[path = "../suite/program.rs"]
mod program;

// outbox
mod outbox;

// inbox

// sign-in
mod sign_in;

// telemetry
mod telemetry;

// replicas
mod replicas;
