//! A set of names, such as those that a token may use or those that begin with a prefix.

use std::ops::Range;

/// No name holds this byte, so it sorts after every ending.
const AFTER_ANY: u8 = 255;

/// Ranges in the byte order of names. They are in order, and do not overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Names(Vec<Range<Vec<u8>>>);

impl Names {
    pub fn all() -> Self {
        Self::starting_with("")
    }

    pub fn starting_with(prefix: &str) -> Self {
        Self(vec![up_to(prefix, AFTER_ANY)])
    }

    /// Each pattern is a name, or a prefix followed by `*`.
    pub fn matching<'a>(patterns: impl Iterator<Item = &'a str>) -> Self {
        let range = |name: &str| name.strip_suffix('*').map_or(up_to(name, 0), |prefix| up_to(prefix, AFTER_ANY));
        let mut ranges = Vec::from_iter(patterns.map(range));
        // Two such ranges overlap only if one lies within the other, and this puts the wider first.
        ranges.sort_by(|a, b| a.start.cmp(&b.start).then(b.end.cmp(&a.end)));
        ranges.dedup_by(|later, earlier| later.start < earlier.end);
        Self(ranges)
    }

    /// Those that are in both.
    pub fn and(&self, other: &Self) -> Self {
        let overlap = |a: &Range<Vec<u8>>, b: &Range<Vec<u8>>| {
            let [start, end] = [(&a.start).max(&b.start), (&a.end).min(&b.end)];
            (start < end).then(|| start.clone()..end.clone())
        };
        Self(self.0.iter().flat_map(|a| other.0.iter().filter_map(move |b| overlap(a, b))).collect())
    }

    /// Those that sort after `name`.
    pub fn after(&self, name: &str) -> Self {
        self.and(&Self(vec![up_to(name, 0).end..vec![AFTER_ANY]]))
    }

    pub fn contains(&self, name: &str) -> bool {
        let candidate = self.0.get(self.0.partition_point(|range| *range.end <= *name.as_bytes()));
        candidate.is_some_and(|range| *range.start <= *name.as_bytes())
    }

    pub fn ranges(&self) -> &[Range<Vec<u8>>] {
        &self.0
    }
}

/// From `name` to just before that name with `byte` added.
fn up_to(name: &str, byte: u8) -> Range<Vec<u8>> {
    name.into()..[name.as_bytes(), &[byte]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_agree_with_matching_each_pattern() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word =
            || String::from_iter((0..random.usize(..4)).map(|_| random.choice(['a', 'b', 'é', '*']).unwrap()));
        for _ in 0..5000 {
            let patterns = [(); 2].map(|()| [(); 3].map(|()| word()));
            let [name, after] = [(); 2].map(|()| word());
            let matches =
                |pattern: &String| pattern.strip_suffix('*').map_or(*pattern == name, |p| name.starts_with(p));
            let [one, other] = patterns.each_ref().map(|list| Names::matching(list.iter().map(String::as_str)));
            let expected = patterns.iter().all(|list| list.iter().any(matches)) && name > after;
            assert_eq!(one.and(&other).after(&after).contains(&name), expected, "{patterns:?} {after} {name}");
        }
    }
}
