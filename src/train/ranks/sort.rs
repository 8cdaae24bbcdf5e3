//! Sorts rows by a key.

/// Sorts items made of a key in the high half and a row in the low half. Rows must start in rising order.
pub fn sort_by_high_half(items: &mut Vec<u64>, spare: &mut Vec<u64>, key_bits: u32) {
    // Below this, clearing the counts costs more than comparing does.
    const RADIX_FROM: usize = 400;
    const MOST_DIGIT_BITS: u32 = 11;
    if items.len() < RADIX_FROM {
        return items.sort_unstable();
    }
    let passes = key_bits.div_ceil(MOST_DIGIT_BITS);
    spare.resize(items.len(), 0);
    for pass in 0..passes {
        let bits = key_bits.div_ceil(passes);
        let digit = |item: u64| (item >> (32 + pass * bits)) as usize % (1 << bits) % (1 << MOST_DIGIT_BITS);
        let mut starts = [0u32; 1 << MOST_DIGIT_BITS];
        items.iter().for_each(|&item| starts[digit(item)] += 1);
        let mut total = 0;
        for start in &mut starts[..1 << bits] {
            total += std::mem::replace(start, total);
        }
        for &item in items.iter() {
            let start = &mut starts[digit(item)];
            spare[*start as usize] = item;
            *start += 1;
        }
        std::mem::swap(items, spare);
    }
}

/// Sorts rows by 64-bit keys, reusing its memory.
#[derive(Default)]
pub struct Sorter {
    items: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    /// The indices of `keys` in rising order of key, then of index.
    pub fn sort(&mut self, keys: &[u64]) -> impl Iterator<Item = usize> {
        // The 32 highest bits that vary nearly always decide, so only their ties need the whole key.
        let (least, most) = keys.iter().fold((u64::MAX, 0), |(least, most), &key| (least.min(key), most.max(key)));
        let bits = u64::BITS - most.saturating_sub(least).leading_zeros();
        let shift = bits.saturating_sub(32);
        self.items.clear();
        self.items.extend(keys.iter().zip(0..).map(|(&key, row)| (key - least) >> shift << 32 | row));
        sort_by_high_half(&mut self.items, &mut self.spare, bits - shift);
        for ties in self.items.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|ties| ties.len() > 1) {
            ties.sort_by_key(|&item| keys[item as u32 as usize]);
        }
        self.items.iter().map(|&item| item as u32 as usize)
    }
}
