//! Columns that only name the row. A forest would learn the order of the file from them, and nothing that carries over
//! to new rows.

use crate::table::{Declared, Numbers, Table, Texts};

/// Fewer values than this may all differ by chance.
const LEAST_TEXTS: usize = 20;

/// Whether over 90% of a column's texts differ, as names and keys do.
pub(super) fn are_keys(texts: &Texts) -> bool {
    let cells = texts.codes().flatten().count();
    cells >= LEAST_TEXTS && 10 * texts.levels().len() > 9 * cells
}

/// Whether a column of numbers counts the rows, or holds whole numbers that all differ under an empty or ID-like name.
pub(super) fn is_row_number(table: &Table, column: usize, numbers: &Numbers) -> bool {
    let column = &table.columns[column];
    let is_label = column.unnamed || column.declared == Some(Declared::Index);
    ((is_label || is_id_like(&column.name)) && are_distinct_and_whole(numbers)) || counts_rows(table, numbers)
}

/// Whether a name says that digits are a code: `zip`, `PostalCode`, `store_id`.
pub(super) fn is_code_like(name: &str) -> bool {
    const WORDS: [&str; 25] = [
        "zip",
        "postal",
        "plz",
        "cep",
        "cp",
        "cap",
        "pin",
        "fips",
        "geoid",
        "tract",
        "sku",
        "upc",
        "ean",
        "gtin",
        "isbn",
        "icd",
        "naics",
        "sic",
        "phone",
        "tel",
        "account",
        "cd",
        "codigo",
        "código",
        "postleitzahl",
    ];
    words(name).iter().any(|word| WORDS.contains(&word.as_str()) || word.trim_end_matches('s').ends_with("code"))
        || (name.contains(char::is_alphabetic) && is_id_like(name))
}

/// The words of a name in lower case, however it joins them: `PostalCode`, `store_id`.
pub(super) fn words(name: &str) -> Vec<String> {
    let spaced = name.chars().scan(' ', |last, c| {
        let starts_word = std::mem::replace(last, c).is_lowercase() && c.is_uppercase();
        Some([starts_word.then_some(' '), Some(c)].into_iter().flatten())
    });
    spaced.flatten().collect::<String>().to_lowercase().split(|c: char| !c.is_alphabetic()).map(String::from).collect()
}

/// Whether a name suggests that each value stands for someone or something: `id`, `store_id`, `Patient`.
pub(crate) fn is_subject_like(name: &str) -> bool {
    const WORDS: [&str; 7] = ["customer", "client", "user", "member", "household", "student", "employee"];
    let is_named = WORDS.contains(&&*name.to_lowercase());
    is_named || is_person_like(name) || (name.contains(char::is_alphabetic) && is_id_like(name))
}

/// Whether it names those who take part in a study, whose findings are meant for others.
pub(crate) fn is_person_like(name: &str) -> bool {
    const WORDS: [&str; 7] = ["patient", "subject", "subj", "participant", "person", "respondent", "speaker"];
    let letters: String = name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    let mut rests = WORDS.iter().filter_map(|word| letters.strip_prefix(word));
    rests.any(|rest| matches!(rest, "" | "id" | "no" | "nr" | "nbr" | "num" | "number" | "code"))
}

fn is_id_like(name: &str) -> bool {
    let lower = name.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.concat();
    let is_thing =
        |thing| matches!(thing, "row" | "user" | "customer" | "record" | "case" | "sample" | "serial" | "patient");
    matches!(
        words[..],
        [] | ["index" | "idx" | "row" | "rownames"]
            | ["id" | "unnamed", ..]
            | ["index", "level", _]
            | [.., "id" | "no" | "nr" | "key"]
    ) || ["id", "number", "num"].iter().any(|suffix| joined.strip_suffix(suffix).is_some_and(is_thing))
        || ["Id", "ID"]
            .iter()
            .any(|suffix| name.strip_suffix(suffix).is_some_and(|rest| rest.ends_with(char::is_lowercase)))
}

fn are_distinct_and_whole(numbers: &Numbers) -> bool {
    let mut values = numbers.to_vec();
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    values.len() > 1
        && values.iter().all(|value| value.fract() == 0.0)
        && values.windows(2).all(|pair| pair[0] < pair[1])
}

/// Whether the values go up by one from 0 or 1, perhaps afresh in each file. Empty rows are passed over.
fn counts_rows(table: &Table, numbers: &Numbers) -> bool {
    let mut start = [0.0; 3];
    if numbers.len() < start.len() {
        return false;
    }
    numbers.read(0, &mut start);
    if !(start[0] == 0.0 || start[0] == 1.0) || start[1] <= start[0] {
        return false;
    }
    let starts_file = |row: usize| table.lines.place(row).file != table.lines.place(row - 1).file;
    let (mut previous, mut counted) = (start[0], 1);
    let values = numbers.to_vec().into_iter().enumerate().skip(1);
    let counts = values.filter(|(_, value)| !value.is_nan()).all(|(row, value)| {
        counted += 1;
        value == std::mem::replace(&mut previous, value) + 1.0 || (value == start[0] && starts_file(row))
    });
    counts && counted >= start.len() && 2 * counted > numbers.len()
}
