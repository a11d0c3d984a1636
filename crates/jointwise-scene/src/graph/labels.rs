//! What reports and bakes call the nodes.

use std::collections::HashMap;

use super::names::Names;
use super::{Crowd, LIVE};

/// Hands out names, each once: a repeated name takes `#2`, `#3`.
#[derive(Debug, Default)]
pub struct UniqueNames {
    /// For each name that is taken, the last number that was tried after it.
    taken: HashMap<String, usize>,
}

impl UniqueNames {
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.taken.contains_key(&name) {
            let number = self.taken.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wanted}#{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// By scene index: the bare name where that finds the node, else `model/node`.
pub(super) fn labels(crowds: &[Crowd], names: &Names) -> Vec<String> {
    let finds_it = |name: &str| {
        names.inner.get(name).is_none_or(|owners| owners.len() == 1)
            && !names.declared.contains_key(name)
            && !names.is_a_copy(name)
    };
    let (mut labels, mut qualified) = (Vec::new(), Vec::new());
    let mut unique = UniqueNames::default();
    for crowd in crowds {
        let count = crowd.poses.len();
        for copy in 0..count {
            let top =
                if count == 1 { crowd.name.clone() } else { format!("{}.{copy}", crowd.name) };
            for &id in &crowd.ids {
                let name = crowd.poses.rig().name(id).expect(LIVE);
                labels.push(if Some(id) == crowd.top {
                    unique.claim(&top)
                } else if count == 1 && (!crowd.is_built_in(id) || finds_it(name)) {
                    unique.claim(name)
                } else {
                    qualified.push(labels.len());
                    format!("{top}/{name}")
                });
            }
        }
    }
    // Last, so that a node whose own name has a `/` keeps it.
    for index in qualified {
        labels[index] = unique.claim(&labels[index]);
    }
    labels
}
