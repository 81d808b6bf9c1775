//! Near-name suggestions.

/// Longer names get no suggestions. Nobody types them by hand, and comparing two takes quadratic time.
const LONGEST_NAME: usize = 100;

/// The candidate that `name` most likely misspells; the earliest of several that are as near.
///
/// ```
/// use staunch_core::suggest::nearest;
///
/// assert_eq!(nearest("wdie", ["close", "wide"]), Some("wide"));
/// assert_eq!(nearest("rate", ["RATE"]), Some("RATE"));
/// assert_eq!(nearest("x", ["y"]), None);
/// ```
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    near(name, candidates).first().copied()
}

/// All the candidates that `name` may misspell, the nearest first.
pub fn near<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    if name.len() > LONGEST_NAME {
        return Vec::new();
    }
    let folded = name.to_lowercase();
    let allowed = |candidate: &str| name.chars().count().max(candidate.chars().count()) / 3;
    let mut found: Vec<_> = candidates
        .into_iter()
        .filter(|&candidate| candidate != name && candidate.len() <= 2 * LONGEST_NAME)
        .filter(|&candidate| candidate.len().abs_diff(name.len()) <= allowed(candidate))
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, candidate)| distance <= allowed(candidate))
        .collect();
    found.sort_by_key(|&(distance, _)| distance);
    found.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Whether to search `candidates` names for a suggestion, in a file that already has `errors` errors. Each search looks
/// at every candidate, so a search for every error would take quadratic time.
pub fn is_affordable(errors: usize, name: &str, candidates: usize) -> bool {
    let cost = candidates.saturating_mul(1 + name.len().min(LONGEST_NAME).pow(2) / 256);
    (errors + 1).saturating_mul(cost + 100) < 500_000
}

/// Whether at most `edits` insertions, deletions, replacements and swaps make one ASCII name of the other.
pub fn is_within_edits(edits: usize, name: &str, other: &str) -> bool {
    name.len().abs_diff(other.len()) <= edits && strsim::osa_distance(name, other) <= edits
}

/// The help line that offers the [`nearest`] candidate.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(name, candidates).map(|near| format!("did you mean `{near}`?"))
}
