//! Which entries are intents that the game refused.

/// One bit for each entry, lowest bit first. It never ends in a zero byte, so a match with no
/// refusal holds nothing.
#[derive(Default)]
pub(super) struct Refusals(Vec<u8>);

impl Refusals {
    /// `None` if a bit is set beyond the first `entries`.
    pub fn from_bytes(bytes: Vec<u8>, entries: usize) -> Option<Self> {
        let mut refusals = Self(bytes.clone());
        refusals.truncate(entries);
        (refusals.0 == bytes).then_some(refusals)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn contains(&self, entry: usize) -> bool {
        self.0
            .get(entry / 8)
            .is_some_and(|byte| byte & (1 << (entry % 8)) != 0)
    }

    pub fn insert(&mut self, entry: usize) {
        if self.0.len() <= entry / 8 {
            self.0.resize(entry / 8 + 1, 0);
        }
        self.0[entry / 8] |= 1 << (entry % 8);
    }

    /// Keeps the bits of the first `kept` entries.
    pub fn truncate(&mut self, kept: usize) {
        self.0.truncate(kept / 8 + 1);
        if let Some(byte) = self.0.get_mut(kept / 8) {
            *byte &= (1 << (kept % 8)) - 1;
        }
        self.trim();
    }

    /// Counts from the entry after the first `removed`.
    pub fn remove_first(&mut self, removed: usize) {
        self.0.drain(..self.0.len().min(removed / 8));
        for index in 0..self.0.len() {
            let next = self.0.get(index + 1).copied().unwrap_or(0);
            self.0[index] = (u16::from_le_bytes([self.0[index], next]) >> (removed % 8)) as u8;
        }
        self.trim();
    }

    fn trim(&mut self) {
        let last = self.0.iter().rposition(|byte| *byte != 0);
        self.0.truncate(last.map_or(0, |last| last + 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(entries: impl IntoIterator<Item = usize>) -> Refusals {
        let mut refusals = Refusals::default();
        entries.into_iter().for_each(|entry| refusals.insert(entry));
        refusals
    }

    #[test]
    fn a_cut_at_either_end_leaves_the_bytes_of_what_is_left() {
        let all = [0, 7, 8, 13, 40];
        for cut in 0..50 {
            let (mut front, mut back) = (of(all), of(all));
            front.truncate(cut);
            back.remove_first(cut);
            assert_eq!(front.0, of(all.into_iter().filter(|at| *at < cut)).0);
            assert_eq!(
                back.0,
                of(all.into_iter().filter_map(|at| at.checked_sub(cut))).0
            );
            assert_eq!(of(all).contains(cut), all.contains(&cut));
        }
    }

    #[test]
    fn a_bit_beyond_the_entries_is_refused() {
        assert!(Refusals::from_bytes(vec![0, 2], 10).is_some());
        assert!(Refusals::from_bytes(vec![0, 2], 9).is_none());
    }
}
