//! Names and counts as messages show them.

/// A user's text in a message: in backticks, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The first few items, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(6).collect();
    let more = items.count();
    let last = if more > 0 { format!("{more} more") } else { shown.pop().unwrap_or_default() };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// The first few of a user's texts, quoted.
pub fn quoted_list(texts: &[impl AsRef<str>]) -> String {
    listed(texts.iter().map(|text| quoted(text.as_ref())))
}

/// 12,345
pub fn count(number: impl TryInto<u64>) -> String {
    let digits = number.try_into().unwrap_or(u64::MAX).to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// 1 row; 12,345 rows
pub fn counted(number: impl TryInto<u64>, noun: &str) -> String {
    match (count(number), noun) {
        (one, _) if one == "1" => format!("1 {noun}"),
        (many, "category") => format!("{many} categories"),
        (many, "class") => format!("{many} classes"),
        (many, "leaf") => format!("{many} leaves"),
        (many, _) => format!("{many} {noun}s"),
    }
}
