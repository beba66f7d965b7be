//! The server beside the real things that it meets in production.

#[allow(dead_code)]
#[path = "../suite/office.rs"]
mod office;
#[allow(dead_code)]
#[path = "../suite/program.rs"]
mod program;

mod outbox;

mod backup;
mod crashes;
mod inbox;
mod load;
mod overload;

mod sign_in;

mod telemetry;

mod replicas;
