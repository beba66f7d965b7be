//! The table of operations, from which both the router and the compatibility page are made.

use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodFilter, on};
use paraf_engine::Engine;

use super::query::{self, Resource};

#[derive(Default)]
pub(super) struct Operations {
    pub router: Router<Engine>,
    /// Each method with its path, spelled as in Camunda's description.
    pub names: Vec<(&'static str, String)>,
}

macro_rules! methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name<T: 'static>(mut self, path: &str, handler: impl Handler<T, Engine>) -> Self {
            self.names.push((stringify!($method), path.to_owned()));
            Self { router: self.router.route(path, on(MethodFilter::$method, handler)), ..self }
        }
    )+};
}

impl Operations {
    methods!(get: GET, post: POST, put: PUT, delete: DELETE);

    pub fn merge(mut self, other: Self) -> Self {
        self.names.extend(other.names);
        Self { router: self.router.merge(other.router), ..self }
    }

    /// A list and its count, with filters in the query string.
    pub fn listed<R: Resource>(self, path: &str) -> Self {
        self.get(path, query::list::<R>).get(&format!("{path}/count"), query::count::<R>)
    }

    /// The same, and again with filters in a body.
    pub fn searched<R: Resource>(self, path: &str) -> Self {
        self.listed::<R>(path).post(path, query::list::<R>).post(&format!("{path}/count"), query::count::<R>)
    }

    /// Calls `add` with each of the three paths that name one definition. Handlers read it as `Named`.
    pub fn by_each_name(self, base: &str, add: impl Fn(Self, &str) -> Self) -> Self {
        let names = ["{id}", "key/{key}", "key/{key}/tenant-id/{tenant-id}"];
        names.iter().fold(self, |operations, name| add(operations, &format!("{base}/{name}")))
    }
}
