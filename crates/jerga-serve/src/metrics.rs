//! What the service counts, for Prometheus.

use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels<const N: usize> = [(&'static str, String); N];

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram>,
    under_way: Gauge,
    batches: Counter,
    posts: Counter,
    entities: Counter,
    reloads: Family<Labels<1>, Counter>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut new = Self {
            registry: Registry::with_prefix("jerga"),
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0005, 2.0, 17))),
            under_way: Gauge::default(),
            batches: Counter::default(),
            posts: Counter::default(),
            entities: Counter::default(),
            reloads: Family::default(),
        };
        new.registry.register("requests", "Requests answered", new.requests.clone());
        new.registry.register("request_duration_seconds", "Time to answer a request", new.seconds.clone());
        new.registry.register("queue_length", "Requests being read, tagged or answered", new.under_way.clone());
        new.registry.register("batches", "Batches tagged", new.batches.clone());
        new.registry.register("posts", "Posts tagged", new.posts.clone());
        new.registry.register("entities", "Entities found", new.entities.clone());
        new.registry.register("reloads", "Reloads of the model", new.reloads.clone());
        new
    }

    pub(crate) fn answered(&self, route: &str, status: u16, time: Duration) {
        self.requests.get_or_create(&[("route", route.to_owned()), ("status", status.to_string())]).inc();
        self.seconds.get_or_create(&[("route", route.to_owned())]).observe(time.as_secs_f64());
    }

    pub(crate) fn tagged(&self, posts: usize, entities: usize) {
        self.batches.inc();
        self.posts.inc_by(posts as u64);
        self.entities.inc_by(entities as u64);
    }

    #[cfg(unix)]
    pub(crate) fn reloaded(&self, is_good: bool) {
        self.reloads.get_or_create(&[("result", if is_good { "ok" } else { "failed" }.to_owned())]).inc();
    }

    /// In the OpenMetrics text format.
    pub(crate) fn text(&self, under_way: usize) -> String {
        self.under_way.set(under_way as i64);
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
