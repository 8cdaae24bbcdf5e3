//! An array of whole numbers as one JSON string, which saves the commas, and most numbers their second digit.
//!
//! A number's last sign is a digit of base 36, `0` to `z`. Capitals before it count whole 36s, as a spreadsheet counts
//! its columns: `A0` is 36 and `AA0` is 27 × 36. `-` is −1. Any other array is an ordinary list, which is always read too.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, IntoDeserializer, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
const CAPITALS: u32 = 26;

pub fn serialize<T: Copy + Into<f64> + Serialize, S: Serializer>(
    items: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match to_text(items) {
        Some(text) => serializer.serialize_str(&text),
        None => items.serialize(serializer),
    }
}

pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(Numbers(PhantomData))
}

fn to_text<T: Copy + Into<f64>>(items: &[T]) -> Option<String> {
    let mut text = Vec::with_capacity(items.len() + items.len() / 4);
    for &item in items {
        let whole = Some(item.into() as i32)
            .filter(|&whole| whole >= -1 && f64::from(whole).to_bits() == item.into().to_bits())?;
        let (start, mut high) = (text.len(), whole.max(0) as u32 / 36);
        while high > 0 {
            text.insert(start, b'A' + ((high - 1) % CAPITALS) as u8);
            high = (high - 1) / CAPITALS;
        }
        text.push(std::hint::select_unpredictable(whole < 0, b'-', DIGITS[whole.max(0) as usize % 36]));
    }
    String::from_utf8(text).ok()
}

struct Numbers<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Numbers<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of numbers, or a string of their digits")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        /// What each sign is worth as a number's last; less than -1 if it cannot be that.
        const VALUES: [i8; 256] = {
            let (mut values, mut digit) = ([i8::MIN; 256], 0);
            values[b'-' as usize] = -1;
            while digit < DIGITS.len() {
                values[DIGITS[digit] as usize] = digit as i8;
                digit += 1;
            }
            values
        };
        let malformed = || E::custom("a string of digits is malformed");
        let (mut items, mut high) = (Vec::with_capacity(text.len()), 0i64);
        for sign in text.bytes() {
            let last = i64::from(VALUES[usize::from(sign)]);
            if last >= -i64::from(high == 0) {
                items.push(
                    T::deserialize((36 * std::mem::take(&mut high) + last).into_deserializer())
                        .map_err(|error: E| error)?,
                );
            } else if sign.is_ascii_uppercase() && high < 1 << 32 {
                high = i64::from(CAPITALS) * high + i64::from(sign - b'A') + 1;
            } else {
                return Err(malformed());
            }
        }
        if high == 0 { Ok(items) } else { Err(malformed()) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{json, value};

    use super::*;

    #[test]
    fn whole_numbers_become_a_string_and_others_stay_a_list() {
        assert_eq!(serialize(&[0, -1, 35, 36, 971, 972], value::Serializer).unwrap(), "0-zA0ZzAA0");
        assert_eq!(serialize(&[1.0, 0.5f32], value::Serializer).unwrap(), json!([1.0, 0.5]));
        let all = Vec::from_iter((-1..30_000).chain([i32::MAX]));
        assert_eq!(deserialize::<i32, _>(serialize(&all, value::Serializer).unwrap()).unwrap(), all);
        for wrong in ["A", "A-", "0,1", "é", "-", "ZZZZZZZZZZZZZZZZZZZZZZZZ0"] {
            assert!(deserialize::<u32, _>(json!(wrong)).is_err(), "{wrong}");
        }
    }
}
