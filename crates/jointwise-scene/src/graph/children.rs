//! Each node's children, as doubly linked lists, so that a change of parent takes constant time.

const NONE: u32 = u32::MAX;

/// By scene index.
#[derive(Clone, Default)]
pub(super) struct Children(Vec<Entry>);

#[derive(Clone, Copy)]
struct Entry {
    first_child: u32,
    previous: u32,
    next: u32,
}

impl Children {
    pub fn new(nodes: usize) -> Self {
        Self(vec![Entry { first_child: NONE, previous: NONE, next: NONE }; nodes])
    }

    pub fn of(&self, parent: usize) -> impl Iterator<Item = usize> {
        let some = |index: u32| (index != NONE).then_some(index as usize);
        std::iter::successors(some(self.0[parent].first_child), move |&child| {
            some(self.0[child].next)
        })
    }

    pub fn add(&mut self, parent: usize, child: usize) {
        let next = std::mem::replace(&mut self.0[parent].first_child, child as u32);
        self.0[child].previous = NONE;
        self.0[child].next = next;
        if next != NONE {
            self.0[next as usize].previous = child as u32;
        }
    }

    pub fn remove(&mut self, parent: usize, child: usize) {
        let Entry { previous, next, .. } = self.0[child];
        match previous {
            NONE => self.0[parent].first_child = next,
            _ => self.0[previous as usize].next = next,
        }
        if next != NONE {
            self.0[next as usize].previous = previous;
        }
    }
}
