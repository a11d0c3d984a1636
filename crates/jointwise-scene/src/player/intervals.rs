//! Which of many things are active at a time, without looking at the others: a static interval tree.

#[derive(Default)]
pub struct Intervals {
    /// By start. The middle of each range is the root of its two halves.
    entries: Vec<Entry>,
}

struct Entry {
    item: usize,
    start: f64,
    end: f64,
    /// The latest end in its subtree.
    reach: f64,
}

impl Intervals {
    /// From each item with its start and end, both included.
    pub fn new(items: impl IntoIterator<Item = (usize, f64, f64)>) -> Self {
        let entry = |(item, start, end)| Entry { item, start, end, reach: end };
        let mut entries: Vec<_> = items.into_iter().map(entry).collect();
        entries.sort_by(|a, b| a.start.total_cmp(&b.start));
        gather_reach(&mut entries);
        Self { entries }
    }

    /// Ascending.
    pub fn at(&self, time: f64) -> Vec<usize> {
        let mut found = Vec::new();
        search(&self.entries, time, &mut found);
        found.sort_unstable();
        found
    }
}

fn gather_reach(entries: &mut [Entry]) -> f64 {
    let (earlier, rest) = entries.split_at_mut(entries.len() / 2);
    let Some((root, later)) = rest.split_first_mut() else { return f64::NEG_INFINITY };
    root.reach = root.end.max(gather_reach(earlier)).max(gather_reach(later));
    root.reach
}

fn search(entries: &[Entry], time: f64, found: &mut Vec<usize>) {
    let (earlier, rest) = entries.split_at(entries.len() / 2);
    let Some((root, later)) = rest.split_first().filter(|it| it.0.reach >= time) else { return };
    search(earlier, time, found);
    if root.start <= time {
        found.extend((time <= root.end).then_some(root.item));
        search(later, time, found);
    }
}
