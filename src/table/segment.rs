//! A run of numbers in the narrowest form that gives every one of them back bit for bit.
//!
//! Most numbers in a file have few digits, so they are stored as whole multiples of a power of ten. Dividing such a
//! multiple by that power rounds correctly, and so gives the very double that parsing its text did.

use crate::simd::{SHIFTER, prefetch};

const SCALES: [f64; 10] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];

/// As [`SHIFTER`], for a single from 0 to 2^23.
const SINGLE_SHIFTER: f32 = 8_388_608.0;

/// Numbers, of which NaN marks a missing one.
#[derive(Clone, Debug)]
pub(crate) enum Segment {
    Bytes(Scaled<u8>),
    Shorts(Scaled<i16>),
    Ints(Scaled<i32>),
    Singles(Box<[f32]>),
    Doubles(Box<[f64]>),
}

impl Segment {
    pub fn pack(values: &[f64]) -> Self {
        Self::pack_scaled(values).unwrap_or_else(|| {
            if values.iter().all(|&value| same(f64::from(value as f32), value)) {
                Self::Singles(values.iter().map(|&value| value as f32).collect())
            } else {
                Self::Doubles(values.into())
            }
        })
    }

    /// A quicker [`Self::pack`], which only looks for bytes, as pixels, counts and indicators are.
    pub fn pack_singles(values: &[f32]) -> Self {
        let byte = |value: f32| (value + SINGLE_SHIFTER).to_bits() as u8;
        let is_byte = |value: f32| f32::from(byte(value)).to_bits() == value.to_bits();
        if values.chunks(256).all(|group| group.iter().fold(true, |all, &value| all & is_byte(value))) {
            Self::of_bytes(values.iter().map(|&value| byte(value)).collect())
        } else {
            Self::Singles(values.into())
        }
    }

    pub fn of_bytes(multiples: Box<[u8]>) -> Self {
        Self::Bytes(Scaled { multiples, places: 0, gap: None })
    }

    fn pack_scaled(values: &[f64]) -> Option<Self> {
        let mut places = 0;
        // Checking a group without branches is what lets the compiler vectorise it.
        for group in values.chunks(32) {
            while !group.iter().fold(true, |all, &value| all & is_multiple(value, SCALES[places])) {
                places += 1;
                SCALES.get(places)?;
            }
        }
        let (mut least, mut most, mut gaps) = (0.0, 0.0, false);
        for &value in values {
            least = if value < least { value } else { least };
            most = if value > most { value } else { most };
            gaps |= value.is_nan();
        }
        // The largest value of a type stands for a gap, where there is one.
        let (least, most) = (least * SCALES[places], most * SCALES[places] + f64::from(gaps));
        let fits = |min: i32, max: i32| least >= f64::from(min) && most <= f64::from(max);
        if fits(0, u8::MAX.into()) {
            Some(Self::Bytes(Scaled::pack(values, places, gaps.then_some(u8::MAX), |whole| whole as u8)))
        } else if fits(i16::MIN.into(), i16::MAX.into()) {
            Some(Self::Shorts(Scaled::pack(values, places, gaps.then_some(i16::MAX), |whole| whole as i16)))
        } else if fits(i32::MIN, i32::MAX) {
            Some(Self::Ints(Scaled::pack(values, places, gaps.then_some(i32::MAX), |whole| whole as i32)))
        } else {
            None
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(scaled) => scaled.multiples.len(),
            Self::Shorts(scaled) => scaled.multiples.len(),
            Self::Ints(scaled) => scaled.multiples.len(),
            Self::Singles(values) => values.len(),
            Self::Doubles(values) => values.len(),
        }
    }

    /// How many values are missing.
    pub fn missing(&self) -> usize {
        match self {
            Self::Bytes(scaled) => scaled.missing(),
            Self::Shorts(scaled) => scaled.missing(),
            Self::Ints(scaled) => scaled.missing(),
            Self::Singles(values) => values.iter().filter(|value| value.is_nan()).count(),
            Self::Doubles(values) => values.iter().filter(|value| value.is_nan()).count(),
        }
    }

    /// The value that lies this far from the end: 1 for the last.
    #[inline(always)]
    pub fn get(&self, from_end: usize) -> f64 {
        match self {
            Self::Bytes(scaled) => scaled.get(from_end),
            Self::Shorts(scaled) => scaled.get(from_end),
            Self::Ints(scaled) => scaled.get(from_end),
            Self::Singles(values) => values[values.len() - from_end].into(),
            Self::Doubles(values) => values[values.len() - from_end],
        }
    }

    /// Asks the cache for what [`Self::get`] will read.
    #[inline(always)]
    pub fn prefetch(&self, from_end: usize) {
        match self {
            Self::Bytes(Scaled { multiples, .. }) => prefetch(multiples, multiples.len() - from_end),
            Self::Shorts(Scaled { multiples, .. }) => prefetch(multiples, multiples.len() - from_end),
            Self::Ints(Scaled { multiples, .. }) => prefetch(multiples, multiples.len() - from_end),
            Self::Singles(values) => prefetch(values, values.len() - from_end),
            Self::Doubles(values) => prefetch(values, values.len() - from_end),
        }
    }

    /// Fills `out` with the values from `first` on.
    pub fn read(&self, first: usize, out: &mut [f64]) {
        match self {
            Self::Bytes(scaled) => scaled.read(first, out),
            Self::Shorts(scaled) => scaled.read(first, out),
            Self::Ints(scaled) => scaled.read(first, out),
            Self::Singles(values) => convert(&values[first..], out, f64::from),
            Self::Doubles(values) => out.copy_from_slice(&values[first..][..out.len()]),
        }
    }
}

/// Multiples of 10^-`places`.
#[derive(Clone, Debug)]
pub(crate) struct Scaled<T> {
    multiples: Box<[T]>,
    places: u8,
    gap: Option<T>,
}

impl<T: Copy + PartialEq + Into<f64>> Scaled<T> {
    fn pack(values: &[f64], places: usize, gap: Option<T>, narrow: impl Fn(u64) -> T) -> Self {
        let (scale, filler) = (SCALES[places], gap.unwrap_or(narrow(0)));
        let multiple = |&value: &f64| if value.is_nan() { filler } else { narrow((value * scale + SHIFTER).to_bits()) };
        Self { multiples: values.iter().map(multiple).collect(), places: places as u8, gap }
    }

    fn missing(&self) -> usize {
        self.gap.map_or(0, |gap| self.multiples.iter().filter(|&&whole| whole == gap).count())
    }

    #[inline(always)]
    fn get(&self, from_end: usize) -> f64 {
        let whole = self.multiples[self.multiples.len() - from_end];
        if Some(whole) == self.gap { f64::NAN } else { whole.into() / SCALES[usize::from(self.places)] }
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        let (multiples, scale) = (&self.multiples[first..], SCALES[usize::from(self.places)]);
        match self.gap {
            None if self.places == 0 => convert(multiples, out, T::into),
            None => convert(multiples, out, |whole| whole.into() / scale),
            Some(gap) => convert(multiples, out, |whole| if whole == gap { f64::NAN } else { whole.into() / scale }),
        }
    }
}

fn convert<T: Copy>(values: &[T], out: &mut [f64], widen: impl Fn(T) -> f64) {
    let values = &values[..out.len()];
    out.iter_mut().zip(values).for_each(|(out, &value)| *out = widen(value));
}

fn is_multiple(value: f64, scale: f64) -> bool {
    same((value * scale + SHIFTER - SHIFTER) / scale, value)
}

fn same(stored: f64, value: f64) -> bool {
    (stored.to_bits() == value.to_bits()) | value.is_nan()
}
