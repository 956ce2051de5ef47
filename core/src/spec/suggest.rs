//! What the user may have meant by a name that is not known.

/// The end of a message, which suggests the known name that is most like `name`, if any is like it.
pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    // Comparing takes quadratic time, and a longer text is no slip of the finger.
    let name: String = name.to_lowercase().chars().take(64).collect();
    let likeness = |known: &str| strsim::jaro_winkler(&name, &known.to_lowercase());
    let (best, nearest) = known.into_iter().map(|known| (likeness(known), known)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (best > 0.75).then(|| format!("; did you mean `{nearest}`?"))
}

/// Says that `name` is not one of `known`, and suggests the nearest or lists them all.
pub(super) fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    let hint = did_you_mean(name, known.iter().copied());
    format!("unknown {what} `{name}`{}", hint.unwrap_or_else(|| format!("; expected one of {}", known.join(", "))))
}
