//! Answers to a question that takes several choices, such as `1,3`, which look like numbers with a decimal comma.

/// The highest number that a choice has.
const MOST_CHOICES: u8 = 30;
/// So many lists in rising order are no accident.
const LEAST_LISTS: usize = 10;

/// A column whose every cell could list choices: small whole numbers, none of them twice.
pub(super) struct Choices {
    /// Whether there are many lists, all rising, and only of choices that are also picked alone.
    pub are_in_order: bool,
}

impl Choices {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let bit = |choice: &str| {
            let number = choice.parse::<u8>().ok().filter(|&number| number <= MOST_CHOICES && !choice.starts_with('0'));
            number.map(|number| 1_u32 << number)
        };
        let (mut alone, mut listed, mut lists, mut rise) = (0, 0, 0, true);
        for cell in cells {
            match cell.split_once(',') {
                None => alone |= if cell == "0" { 1 } else { bit(cell)? },
                Some((first, second)) => {
                    let (first, second) = (bit(first)?, bit(second).filter(|_| second != first)?);
                    (listed, lists, rise) = (listed | first | second, lists + 1, rise && first < second);
                }
            }
        }
        Some(Self { are_in_order: rise && lists >= LEAST_LISTS && listed & !alone == 0 })
    }
}
