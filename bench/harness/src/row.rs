//! One measured comparison.

use serde_json::{Value, json};

/// Whether the filter on the command line, if there is one, is part of `name`.
pub fn wanted(name: &str) -> bool {
    std::env::args().nth(1).is_none_or(|filter| name.contains(&filter))
}

/// Our time beside a peer's, for one unit of the same work.
#[derive(Debug, Clone)]
pub struct Row {
    pub name: String,
    pub peer: String,
    pub peer_ns: f64,
    pub ours_ns: f64,
}

impl Row {
    /// Hands the row to `bench/run`, as a line of JSON on standard output.
    pub fn report(name: &str, peer: &str, peer_ns: f64, ours_ns: f64) {
        println!("{}", Self { name: name.into(), peer: peer.into(), peer_ns, ours_ns }.to_json());
    }

    /// Above 1, we are faster.
    pub fn ratio(&self) -> f64 {
        self.peer_ns / self.ours_ns
    }

    pub fn to_json(&self) -> Value {
        let Self { name, peer, peer_ns, ours_ns } = self;
        json!({"name": name, "peer": peer, "peer_ns": peer_ns, "ours_ns": ours_ns, "ratio": self.ratio()})
    }

    pub fn from_json(value: &Value) -> Option<Self> {
        Some(Self {
            name: value["name"].as_str()?.into(),
            peer: value["peer"].as_str()?.into(),
            peer_ns: value["peer_ns"].as_f64()?,
            ours_ns: value["ours_ns"].as_f64()?,
        })
    }
}
