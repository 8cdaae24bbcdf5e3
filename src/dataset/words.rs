//! Free text as words: what lies between Unicode's word boundaries (UAX #29), in one letter case.
//!
//! A punctuation mark or an emoji is a word too. Chinese, Japanese and Thai have no spaces, and Unicode cuts them into
//! single characters, so there each pair of neighbours is also a word. Models store words, so this must never change.

use unicode_segmentation::UnicodeSegmentation;

use crate::table::Texts;
use crate::table::case::lower_case;

/// So many distinct texts show whether a column holds sentences.
const SAMPLE_TEXTS: usize = 200;
/// Fewer distinct texts are a list to choose from, however long each is.
const LEAST_TEXTS: usize = 20;

/// Shows `visit` each word of a text, and returns how many have a letter or a digit, pairs aside.
pub(super) fn for_each_word(text: &str, mut visit: impl FnMut(&str)) -> usize {
    // Phones write the apostrophe of "don't" curled, and keyboards straight.
    let text = lower_case(text).replace('’', "'");
    let (mut count, mut neighbour) = (0, None);
    for (start, word) in text.split_word_bound_indices() {
        if !word.trim().is_empty() {
            visit(word);
        }
        let is_spelled = word.contains(char::is_alphanumeric);
        if let Some(first) = neighbour.filter(|_| is_spelled) {
            visit(&text[first..start + word.len()]);
        }
        (count, neighbour) = (count + usize::from(is_spelled), is_spelled.then_some(start));
    }
    count
}

/// Whether a column holds sentences rather than levels. The longer the texts, the more often each may repeat: 4 times
/// at four words, and 100 times at twelve. But 50 texts that come more than 10 times each are levels with long names.
pub(super) fn are_sentences(texts: &Texts) -> bool {
    let levels = texts.levels();
    let sample = levels.iter().step_by(levels.len().div_ceil(SAMPLE_TEXTS).max(1));
    let words = sample.clone().map(length).sum::<f64>() / sample.len() as f64;
    let repeats = texts.codes().flatten().count() as f64 / levels.len() as f64;
    let most_repeats = (1.1 * (words - 2.0) * (words - 2.0)).min(levels.len() as f64 / 5.0);
    levels.len() >= LEAST_TEXTS && words >= 3.0 && repeats <= most_repeats
}

/// In words as a reader counts them: a path or a UUID is one, and where there are no spaces three characters are.
fn length(text: &str) -> f64 {
    let spelled = Vec::from_iter(text.unicode_word_indices().map(|(start, word)| start..start + word.len()));
    let touching = spelled.windows(2).filter(|pair| pair[0].end == pair[1].start).count();
    text.split_whitespace().filter(|part| part.contains(char::is_alphabetic)).count() as f64 + touching as f64 / 3.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> (String, usize) {
        let mut all = Vec::new();
        let count = for_each_word(text, |word| all.push(word.to_owned()));
        (all.join(" "), count)
    }

    #[test]
    fn words_are_folded_and_signs_count() {
        assert_eq!(words("DON’T pay $3.50,\r\n Ｅver!👍🏽"), ("don't pay $ 3.50 , ever ! 👍🏽".to_owned(), 4));
        assert_eq!(words("Straße"), words("STRASSE"));
    }

    #[test]
    fn text_without_spaces_gives_characters_and_their_pairs() {
        assert_eq!(words("不好吃。很贵"), ("不 好 不好 吃 好吃 。 很 贵 很贵".to_owned(), 5));
        assert_eq!(words("ดีมาก").0, "ดี ม ดีม า มา ก าก");
    }

    #[test]
    fn sentences_may_repeat_and_names_may_not() {
        let column = |pattern: &str, distinct: usize, times: usize| {
            let cells =
                Vec::from_iter((0..distinct * times).map(|row| pattern.replace('#', &(row % distinct).to_string())));
            are_sentences(&Texts::new(cells.iter().map(String::as_str)))
        };
        assert!(column("the parcel came # days late and the box was wet", 200, 20));
        assert!(!column("the parcel came # days late and the box was wet", 50, 20));
        assert!(column("包裹晚了#天才到而且箱子也是湿的", 50, 4));
        assert!(!column("the parcel came # days late and the box was wet", 10, 2));
        assert!(!column("Bank of Town#", 50, 3));
        assert!(!column("ab#-cd-ef-gh-ij", 50, 1));
    }
}
