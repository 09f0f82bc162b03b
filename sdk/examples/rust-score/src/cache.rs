//! The policy: a pod prefers the node that has most of its data sets in the cache.

use std::collections::BTreeSet;

pub const POD_ANNOTATION: &str = "example.com/reads";

/// The data sets that a pod reads. It owns their names, because it outlives the pod.
pub struct Reads(BTreeSet<String>);

impl Reads {
    /// Gives `None` for a list that names nothing.
    pub fn parse(list: &str) -> Option<Self> {
        let wanted: BTreeSet<_> = names(list).map(String::from).collect();
        (!wanted.is_empty()).then_some(Self(wanted))
    }

    /// The part of them that a node's list has, from 0 to 1.
    pub fn share_in(&self, cached: &str) -> f64 {
        let is_cached = |wanted: &&String| names(cached).any(|name| name == *wanted);
        self.0.iter().filter(is_cached).count() as f64 / self.0.len() as f64
    }
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
}
