//! Chooses the entries of the next match.

use std::collections::HashSet;
use std::sync::Arc;

use super::table::{Row, Table};

/// An entry is new for so many matches. While any is, half of all matches are chosen for one.
const NEW_FOR_MATCHES: u64 = 30;
/// Hosts choose among so many of the newest, so that they do not all write the same rating.
const NEWEST: usize = 4;
/// Opponents are within so many standard deviations of an entry's skill.
const REACH: f64 = 2.0;
/// Or they are within so many places of that, so that an entry far from all others has a choice too.
const NEIGHBOURS: usize = 4;

type Chosen<'a> = (&'a Arc<str>, &'a Row);

/// The entry at the position `drawn` by skill, or the nearest that fits.
fn nearest<'a>(
    table: &'a Table,
    drawn: usize,
    fits: impl Fn(&Chosen<'a>) -> bool,
) -> Option<Chosen<'a>> {
    // It passes only the entries of a few publishers, and their quota bounds how many those are.
    let outwards =
        (0..table.len()).flat_map(|step| [drawn.checked_sub(step), Some(drawn + step + 1)]);
    outwards
        .filter_map(|position| table.nth_by_skill(position?))
        .find(fits)
}

/// The entry for which the match is played: a new one, or else the more uncertain of two.
fn first<'a>(
    table: &'a Table,
    is_free: impl Fn(&Chosen<'a>) -> bool,
    below: &mut impl FnMut(usize) -> usize,
) -> Option<Chosen<'a>> {
    let newest = (0..NEWEST).filter_map(|position| table.nth_by_tries(position));
    let newest: Vec<_> = newest
        .filter(|entry| entry.1.tries < NEW_FOR_MATCHES && is_free(entry))
        .collect();
    if !newest.is_empty() && below(2) == 0 {
        return Some(newest[below(newest.len())]);
    }
    let one = nearest(table, below(table.len()), &is_free)?;
    let other = nearest(table, below(table.len()), &is_free)?;
    let is_more_uncertain = one.1.rating.uncertainty() > other.1.rating.uncertainty();
    Some(if is_more_uncertain { one } else { other })
}

/// One near the first of `chosen`, and from none of their publishers.
fn opponent<'a>(
    table: &'a Table,
    chosen: &[Chosen<'a>],
    is_free: impl Fn(&Chosen<'a>) -> bool,
    below: &mut impl FnMut(usize) -> usize,
) -> Option<Chosen<'a>> {
    let rating = chosen[0].1.rating;
    let reach = REACH * rating.uncertainty();
    let near = table.positions_of(rating.skill() - reach..rating.skill() + reach);
    let near = near.start.saturating_sub(NEIGHBOURS)..table.len().min(near.end + NEIGHBOURS);
    nearest(table, near.start + below(near.len()), |entry| {
        is_free(entry)
            && chosen
                .iter()
                .all(|(_, own)| own.publisher != entry.1.publisher)
    })
}

/// Up to `size` entries, each of another publisher. `None` unless there are two. `below` gives a random number below its argument.
///
/// It leaves out all entries of the `busy` publishers.
pub(super) fn choose(
    table: &Table,
    size: usize,
    busy: &HashSet<String>,
    mut below: impl FnMut(usize) -> usize,
) -> Option<Vec<String>> {
    if table.len() < 2 {
        return None;
    }
    let is_free = |(_, row): &Chosen<'_>| !busy.contains(&row.publisher);
    let mut chosen = vec![first(table, is_free, &mut below)?];
    while chosen.len() < size
        && let Some(next) = opponent(table, &chosen, is_free, &mut below)
    {
        chosen.push(next);
    }
    (chosen.len() > 1).then(|| chosen.iter().map(|(id, _)| id.to_string()).collect())
}

#[cfg(test)]
mod tests {
    use twox_hash::XxHash3_64;

    use super::*;
    use crate::library::ladder::rating::Rating;

    fn seeded() -> impl FnMut(usize) -> usize {
        let mut count = 0u64;
        move |limit| {
            count += 1;
            XxHash3_64::oneshot(&count.to_le_bytes()) as usize % limit
        }
    }

    /// The entry `n` has the skill `n / 10`, and has played enough.
    fn settled(entries: usize, publishers: usize) -> Table {
        let mut table = Table::default();
        for entry in 0..entries {
            let row = Row {
                publisher: (entry % publishers).to_string(),
                rating: Rating::new(entry as f64 / 10.0, 1.0),
                tries: 100,
            };
            table.insert(&entry.to_string(), row);
        }
        table
    }

    fn matches(table: &Table, size: usize) -> Vec<Vec<usize>> {
        let mut below = seeded();
        let numbers = |ids: Vec<String>| ids.iter().map(|id| id.parse().unwrap()).collect();
        (0..4000)
            .map(|_| numbers(choose(table, size, &HashSet::new(), &mut below).unwrap()))
            .collect()
    }

    #[test]
    fn no_publisher_meets_itself() {
        for (publishers, size) in [(2, 2), (3, 4), (5, 4)] {
            for chosen in matches(&settled(40, publishers), size) {
                let distinct: HashSet<_> = chosen.iter().map(|entry| entry % publishers).collect();
                assert_eq!([distinct.len(), chosen.len()], [size.min(publishers); 2]);
            }
        }
        assert_eq!(choose(&settled(40, 1), 2, &HashSet::new(), seeded()), None);
        let busy = HashSet::from(["0".into()]);
        assert_eq!(choose(&settled(40, 2), 2, &busy, seeded()), None);
    }

    #[test]
    fn opponents_are_close_in_skill_and_everyone_plays() {
        let matches = matches(&settled(500, 500), 2);
        assert!(matches.iter().all(|pair| pair[0].abs_diff(pair[1]) <= 25));
        assert_eq!(matches.iter().flatten().collect::<HashSet<_>>().len(), 500);
    }

    #[test]
    fn a_new_entry_gets_half_of_the_matches_and_a_wide_choice() {
        let mut table = settled(500, 500);
        let row = Row {
            publisher: "new".into(),
            rating: Rating::default(),
            tries: 0,
        };
        table.insert("500", row);
        let matches = matches(&table, 2);
        let opponents: Vec<_> = matches
            .iter()
            .filter(|pair| pair[0] == 500)
            .map(|pair| pair[1])
            .collect();
        assert!(
            (1900..2150).contains(&opponents.len()),
            "{}",
            opponents.len()
        );
        assert!(
            opponents.iter().any(|other| *other < 100)
                && opponents.iter().any(|other| *other > 400)
        );
    }
}
