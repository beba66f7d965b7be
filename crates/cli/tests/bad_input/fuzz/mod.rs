//! Feeds each parser damaged copies of the repository's own samples, and runs what it accepts.
//!
//! None may panic, hang, overflow a server thread's stack, or refuse without saying why.

mod corpus;
mod mutation;
#[path = "../../../../expr/tests/suite/scopes.rs"]
mod scopes;
mod targets;

use std::io::{Write, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mutation::Mutator;

/// Ends the run where a parser hangs. It is no measure of speed.
const PATIENCE: Duration = Duration::from_secs(120);
/// That of Tokio's threads.
const STACK_BYTES: usize = 2 << 20;

/// Each is the name of a function in `corpus` and in `targets`, with the number of inputs for each seed.
macro_rules! fuzz {
    ($($name:ident: $inputs:literal),+ $(,)?) => {$(
        #[test]
        fn $name() {
            run(stringify!($name), corpus::$name(), targets::$name, $inputs);
        }
    )+};
}

fuzz! {
    juel: 4000,
    feel: 3000,
    rules: 3000,
    timers: 1000,
    scalars: 4000,
    json: 3000,
    messages: 2000,
    bpmn: 500,
    dmn: 400,
    definitions: 200,
    documents: 2000,
    directories: 300,
    sheets: 1000,
    calendars: 200,
}

/// `target` says whether it accepts the input.
fn run(name: &str, samples: Vec<String>, target: fn(&[u8]) -> bool, inputs: usize) {
    let ((send_input, received), (send_verdict, verdicts)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    let work = move || received.iter().try_for_each(|input| send_verdict.send(target(&input)));
    thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(work).unwrap();

    let (mutator, seeds) = (Mutator::new(&samples), crate::chosen_seeds());
    let (mut accepted, mut all) = (0, 0);
    for seed in seeds.clone().unwrap_or(0..1) {
        if seeds.is_some() {
            // Past the test's capture, which an overflowing stack would take with it.
            stderr().write_all(format!("{name}: seed {seed}\n").as_bytes()).unwrap();
        }
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..inputs {
            let input = mutator.input(&mut random);
            send_input.send(input.clone()).unwrap();
            let verdict = verdicts.recv_timeout(PATIENCE).unwrap_or_else(|failure| {
                let what = if failure == RecvTimeoutError::Timeout { "hangs" } else { "panics" };
                panic!("with seed {seed}, {name} {what} on {:?}", String::from_utf8_lossy(&input))
            });
            (accepted, all) = (accepted + usize::from(verdict), all + 1);
        }
    }
    println!("{name}: {accepted} of {all} inputs were accepted");
    assert!(accepted * 50 > all && accepted < all, "the inputs must lie on both sides of what is valid");
}
