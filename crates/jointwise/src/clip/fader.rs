//! The fader: an N-way cross-fade that may be interrupted at any time. Each share goes from where it
//! is to its goal, evenly or on a cubic Hermite curve that starts at the pace which it had.

/// Steps that add up to a fade's length, but for rounding, end it.
const ROUNDING: f32 = 1e-3;
/// Requests that are closer than these seconds are one, since a game may step several times a frame.
const REPETITION: f32 = 0.1;

/// Shares out a weight among at most `N` items. One more waits until the weakest has faded out.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "T: serde::Serialize, [Entry<T>; N]: serde::Serialize",
        deserialize = "T: serde::Deserialize<'de>, [Entry<T>; N]: serde::Deserialize<'de>"
    ))
)]
// What a steady frame reads comes first.
#[repr(C)]
pub(crate) struct Fader<T, const N: usize> {
    count: u8,
    /// The entry that is left in the end; `N` for the one that waits.
    target: u8,
    easing: Easing,
    /// For how many more seconds a request for the target counts as a repetition.
    repeats_within: f32,
    /// Of the fade, or of the wait; 0 if there is none.
    seconds: f32,
    elapsed: f32,
    /// They keep their order, on which a blend of rotations slightly depends.
    entries: [Entry<T>; N],
    /// The seconds within which the paces that the shares had die away.
    carry: f32,
    /// Its weight, and the seconds of its fade after the wait.
    waiting: (T, f32, f32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub(crate) struct Entry<T> {
    item: T,
    goal: f32,
    /// The share as the fade began, and by how much it changed in a second.
    from: f32,
    pace: f32,
    /// What the share would have been, had all fades been even.
    from_even: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Easing {
    Even,
    /// With no jump in pace, at either end or at an interruption.
    Smooth,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Fade {
    /// What the target has in the end.
    pub weight: f32,
    /// A cut, unless they are above 0.
    pub seconds: f32,
    pub easing: Easing,
}

impl<T: Copy, const N: usize> Fader<T, N> {
    pub(crate) const fn new(item: T, weight: f32) -> Self {
        Self {
            count: 1,
            target: 0,
            easing: Easing::Even,
            repeats_within: 0.0,
            seconds: 0.0,
            elapsed: 0.0,
            entries: [Entry { item, goal: weight, from: weight, pace: 0.0, from_even: weight }; N],
            carry: 0.0,
            waiting: (item, 0.0, 0.0),
        }
    }

    /// Makes `other`, which is at least as large, the same fade of other items.
    #[inline]
    pub(crate) fn map_into<U: Copy, const M: usize>(
        &self,
        other: &mut Fader<U, M>,
        convert: impl Fn(&T) -> U,
    ) {
        for (to, entry) in other.entries.iter_mut().zip(&self.entries).take(self.count.into()) {
            let &Entry { ref item, goal, from, pace, from_even } = entry;
            *to = Entry { item: convert(item), goal, from, pace, from_even };
        }
        (other.count, other.target, other.easing) = (self.count, self.target, self.easing);
        (other.seconds, other.elapsed) = (self.seconds, self.elapsed);
        other.repeats_within = self.repeats_within;
        if self.is_fading() {
            other.carry = self.carry;
        }
        if self.is_waiting() {
            other.target = M as u8;
            other.waiting = (convert(&self.waiting.0), self.waiting.1, self.waiting.2);
        }
    }

    /// The index of every item, with the one that waits.
    #[inline]
    pub(crate) fn indices(&self) -> impl Iterator<Item = usize> + use<T, N> {
        let count = usize::from(self.count);
        (0..count + usize::from(self.is_waiting())).map(move |at| if at < count { at } else { N })
    }

    #[inline]
    pub(crate) fn item(&self, index: usize) -> &T {
        self.entries.get(index).map_or(&self.waiting.0, |entry| &entry.item)
    }

    #[inline]
    pub(crate) fn item_mut(&mut self, index: usize) -> &mut T {
        self.entries.get_mut(index).map_or(&mut self.waiting.0, |entry| &mut entry.item)
    }

    /// The index of the item that is left in the end.
    #[inline]
    pub(crate) fn target(&self) -> usize {
        self.target.into()
    }

    /// What the target has in the end.
    #[inline]
    pub(crate) fn weight(&self) -> f32 {
        self.entries.get(self.target()).map_or(self.waiting.1, |entry| entry.goal)
    }

    #[inline]
    pub(crate) fn is_fading(&self) -> bool {
        self.seconds > 0.0
    }

    /// An item's share, `ahead` seconds from now and before the [next break](Self::next_break).
    #[inline]
    pub(crate) fn share(&self, index: usize, ahead: f32) -> f32 {
        let Some(entry) = self.entries.get(index) else { return 0.0 };
        if self.is_fading() { self.curve(entry, self.elapsed + ahead).0 } else { entry.goal }
    }

    /// Its mean over the next `seconds`, by Simpson's rule, which is exact for a cubic.
    #[inline]
    pub(crate) fn mean_share(&self, index: usize, seconds: f32) -> f32 {
        let share = |ahead| self.share(index, ahead);
        match self.is_fading() {
            true => (share(0.0) + 4.0 * share(seconds / 2.0) + share(seconds)) / 6.0,
            false => share(0.0),
        }
    }

    /// As [`share`](Self::share), without easing.
    pub(crate) fn even_share(&self, index: usize, ahead: f32) -> f32 {
        let Some(entry) = self.entries.get(index) else { return 0.0 };
        let progress = if self.is_fading() { (self.elapsed + ahead) / self.seconds } else { 1.0 };
        entry.goal + (entry.from_even - entry.goal) * (1.0 - progress).max(0.0)
    }

    /// The seconds for which each share stays on one polynomial.
    #[inline]
    pub(crate) fn next_break(&self) -> f32 {
        match self.is_fading() {
            true if self.carry > self.elapsed * (1.0 + ROUNDING) => self.carry - self.elapsed,
            true => self.seconds - self.elapsed,
            false => f32::INFINITY,
        }
    }

    /// Once for each of the game's steps, in however many pieces it is [advanced](Self::advance).
    #[inline]
    pub(crate) fn count_step(&mut self, seconds: f32) {
        if self.repeats_within > 0.0 {
            // One step, however long, is no pause.
            self.repeats_within = (self.repeats_within - seconds.min(REPETITION / 2.0)).max(0.0);
        }
    }

    #[inline]
    pub(crate) fn advance(&mut self, seconds: f32) {
        if self.is_fading() {
            self.advance_fade(seconds);
        }
    }

    /// As [`fade_to`](Self::fade_to), for a call that may come in every frame: one that
    /// [repeats](Self::repeats) only changes the target's weight, and shortens the fade.
    pub(crate) fn request(
        &mut self,
        item: T,
        fade: Fade,
        resumes: bool,
        is_same: impl Fn(&T) -> bool,
    ) {
        match self.repeats(fade, resumes, &is_same) {
            true => self.change_weight(fade),
            false => self.fade_to(item, fade, |shown| resumes && is_same(shown)),
        }
        self.repeats_within = REPETITION;
    }

    /// Whether a request asks for the target again. `is_same` knows its item among the others, and
    /// `resumes` says whether one that shows may go on as it is.
    pub(crate) fn repeats(&self, fade: Fade, resumes: bool, is_same: impl Fn(&T) -> bool) -> bool {
        let is_recent = self.is_fading() || self.repeats_within > 0.0;
        let goes_on = fade.weight == 0.0 || (self.weight() > 0.0 && (is_recent || resumes));
        fade.seconds > 0.0 && goes_on && is_same(self.item(self.target()))
    }

    /// Fades to `item`, or back to one that still shows and that `resumes` accepts.
    pub(crate) fn fade_to(&mut self, item: T, fade: Fade, resumes: impl Fn(&T) -> bool) {
        if fade.seconds.is_nan() || fade.seconds <= 0.0 {
            *self = Self::new(item, fade.weight);
            return;
        }
        let wait = self.seconds - self.elapsed;
        let shown =
            (0..self.count.into()).find(|&at| self.share(at, 0.0) > 0.0 && resumes(self.item(at)));
        if let Some(index) = shown {
            self.rebase();
            self.aim_at(index, fade);
        } else if self.is_waiting() && wait <= fade.seconds / 2.0 {
            self.waiting = (item, fade.weight, fade.seconds - wait);
        } else {
            self.rebase();
            self.admit(item, fade);
        }
    }

    /// Fades the target to another weight.
    pub(crate) fn fade_weight(&mut self, fade: Fade) {
        let target = *self.item(self.target());
        if fade.seconds <= 0.0 {
            *self = Self::new(target, fade.weight);
            return;
        }
        self.rebase();
        match self.is_waiting() {
            true => self.admit(target, fade),
            false => self.aim_at(self.target(), fade),
        }
    }

    /// Whether it could have come of these calls, for one that was stored or sent.
    pub(crate) fn is_sound(&self) -> bool {
        let times = [self.elapsed, self.seconds, self.carry, self.waiting.2];
        (1..=N).contains(&self.count.into())
            && (self.target < self.count || (self.is_waiting() && self.is_fading()))
            && times.iter().all(|time| (0.0..=f32::MAX).contains(time))
            && (self.elapsed < self.seconds || (!self.is_fading() && self.count == 1))
            && self.entries.iter().all(|entry| entry.pace.is_finite())
    }

    /// Every share that it has or will have.
    pub(crate) fn weights(&self) -> impl Iterator<Item = f32> {
        let entries = self.entries.iter().take(self.count.into());
        entries.flat_map(|it| [it.goal, it.from, it.from_even]).chain([self.waiting.1])
    }

    #[inline]
    fn is_waiting(&self) -> bool {
        self.target() == N
    }

    /// A share and its pace, `time` seconds into the fade.
    fn curve(&self, entry: &Entry<T>, time: f32) -> (f32, f32) {
        let (way, t) = (entry.goal - entry.from, (time / self.seconds).min(1.0));
        if self.easing == Easing::Even {
            return (entry.goal - way * (1.0 - t), way / self.seconds);
        }
        let mut share = entry.from + way * t * t * (3.0 - 2.0 * t);
        let mut pace = way * 6.0 * t * (1.0 - t) / self.seconds;
        if time < self.carry {
            let left = 1.0 - time / self.carry;
            share += entry.pace * time * left * left;
            pace += entry.pace * left * (3.0 * left - 2.0);
        }
        (share.clamp(0.0, 1.0), pace)
    }

    #[inline(never)]
    fn advance_fade(&mut self, mut seconds: f32) {
        while self.is_fading() {
            let left = self.seconds - self.elapsed;
            if seconds * (1.0 + ROUNDING) < left && self.elapsed + seconds < self.seconds {
                self.elapsed += seconds;
                return;
            }
            let (item, weight, later) = self.waiting;
            if self.is_waiting() {
                self.seconds = 0.0;
                self.fade_to_new(item, Fade { weight, seconds: later, easing: self.easing });
                seconds = (seconds - left).max(0.0);
            } else {
                let ended = Self::new(*self.item(self.target()), self.weight());
                *self = Self { repeats_within: self.repeats_within, ..ended };
            }
        }
    }

    fn fade_to_new(&mut self, item: T, fade: Fade) {
        self.rebase();
        self.admit(item, Fade { seconds: fade.seconds.max(f32::MIN_POSITIVE), ..fade });
    }

    fn change_weight(&mut self, fade: Fade) {
        let later = if self.is_waiting() { self.waiting.2 } else { 0.0 };
        let left = self.seconds - self.elapsed + later;
        let change = (fade.weight - self.weight()).abs().min(1.0);
        if change > 0.0 || left > fade.seconds {
            // A small change keeps the fade's end, so that one in every frame does not put it off.
            let soonest = if self.is_fading() { left.min(fade.seconds) } else { fade.seconds };
            self.fade_weight(Fade { seconds: soonest + (fade.seconds - soonest) * change, ..fade });
        }
    }

    /// Makes the present the start of a fade.
    fn rebase(&mut self) {
        for index in 0..self.count.into() {
            let entry = &self.entries[index];
            let (from, pace) =
                if self.is_fading() { self.curve(entry, self.elapsed) } else { (entry.goal, 0.0) };
            let (from_even, pace) = (self.even_share(index, 0.0), pace.clamp(-1e9, 1e9));
            self.entries[index] = Entry { from, pace, from_even, ..*entry };
        }
        // An even fade that has not shown yet leaves no pace: without its target, they would not add up.
        let shown = &mut self.entries[..self.count.into()];
        if self.easing == Easing::Even && shown.iter().any(|it| it.from == 0.0 && it.pace > 0.0) {
            shown.iter_mut().for_each(|entry| entry.pace = 0.0);
        }
        self.elapsed = 0.0;
    }

    /// After a rebase.
    fn admit(&mut self, item: T, fade: Fade) {
        let mut count = 0;
        for index in 0..self.count.into() {
            self.entries[count] = self.entries[index];
            count += usize::from(self.entries[index].from != 0.0);
        }
        self.count = count as u8;
        if count < N {
            self.entries[count] = Entry { item, goal: 0.0, from: 0.0, pace: 0.0, from_even: 0.0 };
            self.count += 1;
            return self.aim_at(count, fade);
        }
        let by_share =
            |&a: &usize, &b: &usize| self.entries[a].from.total_cmp(&self.entries[b].from);
        let weakest = (0..N).rev().min_by(by_share).unwrap_or(0);
        let total: f32 = self.entries.iter().map(|entry| entry.from).sum();
        let leaving = self.entries[weakest].from;
        for (index, entry) in self.entries.iter_mut().enumerate() {
            entry.goal =
                if index == weakest { 0.0 } else { entry.from / (total - leaving) * total };
        }
        // Even shares change at one pace through both parts. Smooth ones need time to come to rest.
        let least = if fade.easing == Easing::Smooth { 0.25 } else { 0.0 };
        let wait = fade.seconds * (leaving / (leaving + total.max(fade.weight))).max(least);
        self.waiting = (item, fade.weight, fade.seconds - wait);
        self.begin(N, wait.max(f32::MIN_POSITIVE), fade.easing);
    }

    /// After a rebase.
    fn aim_at(&mut self, target: usize, fade: Fade) {
        for (index, entry) in self.entries.iter_mut().enumerate() {
            entry.goal = if index == target { fade.weight } else { 0.0 };
        }
        self.begin(target, fade.seconds, fade.easing);
    }

    /// A pace is carried only for as long as keeps every share above 0, and their sum below 1.
    fn begin(&mut self, target: usize, seconds: f32, easing: Easing) {
        (self.target, self.seconds, self.easing) = (target as u8, seconds.min(f32::MAX), easing);
        let entries = &self.entries[..self.count.into()];
        let fastest = entries.iter().fold(0.0, |most, entry| entry.pace.abs().max(most));
        let unshared =
            entries.iter().fold((1.0, 0.0), |sum, it| (sum.0 - it.from, sum.1 - it.pace));
        let shares = entries.iter().map(|entry| (entry.from, entry.pace)).chain([unshared]);
        let falling = shares.filter(|&(_, pace)| pace < -ROUNDING * fastest);
        let longest = if easing == Easing::Smooth && fastest > 0.0 { self.seconds } else { 0.0 };
        self.carry =
            falling.map(|(share, pace)| 3.0 * share / -pace).fold(longest, f32::min).max(0.0);
    }
}
