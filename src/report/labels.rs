//! Long names, shortened so that they can still be told apart.

use std::collections::HashMap;

use super::words::safe;

/// Names that fit their room.
pub struct Labels {
    /// A label for each name. Different names have different labels.
    pub shown: Vec<String>,
    /// For each name that was shortened, its label and the name in full.
    pub key: Vec<String>,
}

impl Labels {
    /// Labels of at most so many characters.
    pub fn new(names: &[impl AsRef<str>], most: usize) -> Self {
        Self::measured(names, most as f64, |_| 1.0)
    }

    /// Labels whose characters' widths add up to at most `room`. Those that would look alike are numbered.
    pub(super) fn measured(names: &[impl AsRef<str>], room: f64, width: fn(char) -> f64) -> Self {
        let names: Vec<String> = names.iter().map(|name| safe(name.as_ref())).collect();
        let abridged: Vec<String> = names.iter().map(|name| abridge(name, room, width)).collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        abridged.iter().for_each(|label| *uses.entry(label).or_default() += 1);
        let label = |(index, (name, label)): (usize, (&String, &String))| {
            if label == name || uses[&**label] == 1 {
                return label.clone();
            }
            let number = format!(" [{}]", index + 1);
            abridge(name, room - number.chars().map(width).sum::<f64>(), width) + &number
        };
        let shown: Vec<String> = names.iter().zip(&abridged).enumerate().map(label).collect();
        let changed = shown.iter().zip(&names).filter(|(label, name)| label != name);
        Self { key: changed.map(|(label, name)| format!("{label} = {name}")).collect(), shown }
    }
}

/// The text, without its middle if it is wider than `room`: long names tend to differ at their ends.
pub(super) fn abridge(text: &str, room: f64, width: fn(char) -> f64) -> String {
    if text.chars().map(width).sum::<f64>() <= room {
        return text.to_owned();
    }
    let bytes_in_half = |characters: &mut dyn Iterator<Item = char>| {
        let mut left = (room - width('…')) / 2.0;
        let fits = |&character: &char| {
            left -= width(character);
            left >= 0.0
        };
        characters.take_while(fits).map(char::len_utf8).sum::<usize>()
    };
    let (head, tail) = (bytes_in_half(&mut text.chars()), bytes_in_half(&mut text.chars().rev()));
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_distinct_wherever_they_differ() {
        let labels =
            Labels::new(&["short", "größe_of_the_left", "reading_at_1_in_the_day", "reading_at_2_in_the_day"], 11);
        assert_eq!(labels.shown, ["short", "größe…_left", "rea…day [3]", "rea…day [4]"]);
        assert_eq!((labels.key.len(), &*labels.key[2]), (3, "rea…day [4] = reading_at_2_in_the_day"));
    }
}
