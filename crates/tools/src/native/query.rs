//! Finds the values in a desk's `field:value` query that are words.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// The second branch steps over any other quoted text, whose inside is no condition.
#[expect(clippy::expect_used, reason = "a constant pattern")]
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r"'(?:[^'\\]|\\.|\b'\b)*'";
    Regex::new(&format!(r"(\w+)\s*:[<>]?\s*({quoted}|\pL\w*)|{quoted}")).expect("a valid pattern")
});

pub struct Worded<'q> {
    pub field: &'q str,
    /// Without its quotes.
    pub value: String,
    pub place: Range<usize>,
}

pub fn worded(query: &str) -> Vec<Worded<'_>> {
    let conditions = CONDITION.captures_iter(query).filter_map(|found| found.get(1).zip(found.get(2)));
    conditions
        .filter(|(_, value)| !value.as_str().eq_ignore_ascii_case("null"))
        .map(|(field, value)| Worded {
            field: field.as_str(),
            value: value.as_str().trim_matches('\'').replace('\\', ""),
            place: value.range(),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_conditions_with_words_are_found() {
        let query = r"(user_id:'Sam O'Neil' OR user_id:'D\'Arcy') AND tag:'status:open' AND status:>open AND a:3 AND b:null";
        let found: Vec<_> =
            worded(query).into_iter().map(|one| format!("{}={}", one.field, one.value)).collect();
        assert_eq!(found, ["user_id=Sam O'Neil", "user_id=D'Arcy", "tag=status:open", "status=open"]);
    }
}
