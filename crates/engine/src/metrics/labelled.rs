//! A metric with labels, whose number of series is bounded whatever users name their things.

use std::collections::HashSet;
use std::fmt::{self, Write};
use std::sync::atomic::AtomicU64;

use paraf_expr::Name;
use parking_lot::Mutex;
use prometheus_client::encoding::{EncodeLabelValue, EncodeMetric, LabelValueEncoder, MetricEncoder};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::{MetricType, TypedMetric};
use prometheus_client::registry::{Metric, Registry};

/// The distinct values of one label of one metric. Later ones count as [`OTHER`].
const VALUES: usize = 100;
/// The series of one metric. Later ones have [`OTHER`] for every label.
const SERIES: usize = 2000;
const OTHER: Name = Name::new_static("other");
/// Its values are the server's own patterns, of which there are more than [`VALUES`].
pub(super) const ROUTE: &str = "route";

pub(super) type Counts<const N: usize> = Labelled<Counter, N>;
pub(super) type Levels<const N: usize> = Labelled<Gauge<f64, AtomicU64>, N>;
pub(super) type Times<const N: usize> = Labelled<Histogram, N>;

type Series<M, const N: usize> = Family<[(&'static str, Value); N], M>;

pub(crate) struct Labelled<M, const N: usize> {
    labels: [&'static str; N],
    series: Series<M, N>,
    admitted: Mutex<Admitted<N>>,
}

struct Admitted<const N: usize> {
    values: [HashSet<Name>; N],
    series: usize,
}

impl<M: Metric + TypedMetric, const N: usize> Labelled<M, N> {
    pub fn of(make: fn() -> M, registry: &mut Registry, name: &str, labels: [&'static str; N], help: &str) -> Self {
        let series = Family::new_with_constructor(make);
        registry.register(name, help, Described(series.clone()));
        Self { labels, series, admitted: Mutex::new(Admitted { values: labels.map(|_| HashSet::new()), series: 0 }) }
    }

    pub fn new(registry: &mut Registry, name: &str, labels: [&'static str; N], help: &str) -> Self
    where
        M: Default,
    {
        Self::of(M::default, registry, name, labels, help)
    }

    pub fn with<T>(&self, values: [Name; N], change: impl FnOnce(&M) -> T) {
        let mut labels = self.labels.into_iter();
        let mut key = values.map(|value| (labels.next().unwrap_or_default(), Value(value)));
        if let Some(known) = self.series.get(&key) {
            change(&known);
            return;
        }
        let mut admitted = self.admitted.lock();
        for ((label, Value(value)), seen) in key.iter_mut().zip(&mut admitted.values) {
            if seen.len() < VALUES || *label == ROUTE {
                seen.insert(value.clone());
            } else if !seen.contains(value) {
                *value = OTHER;
            }
        }
        if self.series.get(&key).is_none() {
            if admitted.series < SERIES {
                admitted.series += 1;
            } else {
                key = self.labels.map(|label| (label, Value(OTHER)));
            }
        }
        change(&self.series.get_or_create(&key));
    }
}

impl<const N: usize> Counts<N> {
    pub fn inc(&self, values: [Name; N]) {
        self.with(values, Counter::inc);
    }
}

impl<const N: usize> Times<N> {
    pub fn observe(&self, values: [Name; N], seconds: f64) {
        self.with(values, |times| times.observe(seconds));
    }
}

/// Several rows can fall into one series, so neither of these overwrites.
impl<const N: usize> Levels<N> {
    pub fn add(&self, values: [Name; N], count: u64) {
        self.with(values, |level| level.inc_by(count as f64));
    }

    pub fn raise(&self, values: [Name; N], to: f64) {
        self.with(values, |level| level.set(level.get().max(to)));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Value(Name);

impl EncodeLabelValue for Value {
    fn encode(&self, encoder: &mut LabelValueEncoder) -> fmt::Result {
        encoder.write_str(&self.0)
    }
}

/// Has its help and type written even while it has no series, so that a scrape shows all that can be had.
#[derive(Debug)]
struct Described<F>(F);

impl<F: EncodeMetric> EncodeMetric for Described<F> {
    fn encode(&self, encoder: MetricEncoder) -> fmt::Result {
        self.0.encode(encoder)
    }

    fn metric_type(&self) -> MetricType {
        self.0.metric_type()
    }
}
