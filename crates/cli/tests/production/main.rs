//! The server beside the real things that it meets in production.

#[allow(dead_code)]
#[path = "../suite/office.rs"]
mod office;
#[allow(dead_code)]
#[path = "../suite/program.rs"]
mod program;

// outbox

// inbox
mod backup;
mod inbox;

// sign-in

// telemetry

// replicas
