//! Sorts rows by a key.

const MOST_DIGIT_BITS: u32 = 11;

/// Sorts items made of a key in the high half and a row in the low half. Rows must start in rising order.
pub fn sort_by_high_half(items: &mut Vec<u64>, spare: &mut Vec<u64>, key_bits: u32) {
    // Below this, clearing the counts costs more than comparing does.
    const RADIX_FROM: usize = 400;
    if items.len() < RADIX_FROM {
        return items.sort_unstable();
    }
    spare.resize(items.len(), 0);
    match key_bits.div_ceil(MOST_DIGIT_BITS) {
        0 => {}
        1 => sort_by_digits::<1>(items, spare, key_bits),
        2 => sort_by_digits::<2>(items, spare, key_bits),
        _ => sort_by_digits::<3>(items, spare, key_bits),
    }
}

fn sort_by_digits<const DIGITS: usize>(items: &mut Vec<u64>, spare: &mut Vec<u64>, key_bits: u32) {
    let bits = key_bits.div_ceil(DIGITS as u32) as usize;
    let mask = ((1 << bits) - 1) % (1 << MOST_DIGIT_BITS);
    let digit = |item: u64, place: usize| (item >> (32 + place * bits)) as usize & mask;
    let mut starts = [[0; 1 << MOST_DIGIT_BITS]; DIGITS];
    for &item in items.iter() {
        starts.iter_mut().enumerate().for_each(|(place, counts)| counts[digit(item, place)] += 1);
    }
    for (place, starts) in starts.iter_mut().enumerate() {
        counts_to_starts(&mut starts[..1 << bits]);
        let out = &mut spare[..];
        for &item in items.iter() {
            let start = &mut starts[digit(item, place)];
            out[*start as usize] = item;
            *start += 1;
        }
        std::mem::swap(items, spare);
    }
}

/// Sorts rows by 64-bit keys, reusing its memory.
#[derive(Default)]
pub struct Sorter {
    cells: Vec<u32>,
    pile_keys: Vec<u64>,
    pile_rows: Vec<u32>,
    items: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    /// Calls `visit(key, row)` in rising order of key, then of row.
    ///
    /// Many rows are first dealt into piles of neighbouring keys, each of which is then sorted within the cache.
    #[inline(always)]
    pub fn sort(&mut self, keys: &[u64], mut visit: impl FnMut(u64, usize)) {
        const PILES_FROM: usize = 1 << 16;
        let Self { cells, pile_keys, pile_rows, items, spare } = self;
        if keys.len() < PILES_FROM {
            sort_pile(keys, 32, items, spare);
            return items.iter().map(|&item| item as u32 as usize).for_each(|row| visit(keys[row], row));
        }
        let mut start = 0;
        for end in deal(keys, cells, pile_keys, pile_rows) {
            let (keys, rows) = (&pile_keys[start..end as usize], &pile_rows[start..end as usize]);
            sort_pile(keys, if keys.len() < PILES_FROM { 2 * MOST_DIGIT_BITS } else { 32 }, items, spare);
            items.iter().map(|&item| item as u32 as usize).for_each(|place| visit(keys[place], rows[place] as usize));
            start = end as usize;
        }
    }
}

/// Leaves the sorted indices of `keys` in the low halves of `items`. The highest `bits` that vary nearly always decide,
/// so only their ties need the whole key.
#[inline(always)]
fn sort_pile(keys: &[u64], bits: u32, items: &mut Vec<u64>, spare: &mut Vec<u64>) {
    let (least, varying) = span_of(keys);
    let shift = varying.saturating_sub(bits);
    items.clear();
    items.extend(keys.iter().zip(0..keys.len() as u64).map(|(&key, index)| (key - least) >> shift << 32 | index));
    sort_by_high_half(items, spare, varying - shift);
    let key_of = |item: u64| keys[item as u32 as usize];
    let mut next = 1;
    while next < items.len() {
        // Equal keys are common and already in order, so only a pair that is out of order starts any work.
        if key_of(items[next]) < key_of(items[next - 1]) {
            let high = items[next] >> 32;
            let start = items[..next].iter().rposition(|item| item >> 32 != high).map_or(0, |before| before + 1);
            next += items[next..].iter().take_while(|&item| item >> 32 == high).count();
            items[start..next].sort_by_key(|&item| key_of(item));
        }
        next += 1;
    }
}

/// Deals keys and their rows into piles of about equal size, and returns where each pile ends.
#[inline(always)]
fn deal(keys: &[u64], cells: &mut Vec<u32>, pile_keys: &mut Vec<u64>, pile_rows: &mut Vec<u32>) -> Vec<u32> {
    const MOST_PILES: usize = 512;
    // Enough that the bits below a float's sign and exponent take part.
    let cell_bits = keys.len().ilog2().min(19) - 1;
    let (least, varying) = span_of(keys);
    let cell_of = |key: u64| ((key - least) >> varying.saturating_sub(cell_bits)) as usize;
    // Fresh zero pages would be read before they are written, which costs every thread an interrupt for each.
    cells.clear();
    cells.resize(1 << cell_bits, 0);
    let cells = &mut cells[..];
    keys.iter().for_each(|&key| cells[cell_of(key)] += 1);

    // Each cell's count gives way to the number of its pile.
    let (pile_size, mut starts) = ((keys.len() / MOST_PILES).max(4096) as u32, vec![0]);
    for cell in cells.iter_mut() {
        let pile = starts.len() - 1;
        starts[pile] += std::mem::replace(cell, pile as u32);
        if starts[pile] >= pile_size {
            starts.push(0);
        }
    }
    counts_to_starts(&mut starts);
    pile_keys.resize(keys.len(), 0);
    pile_rows.resize(keys.len(), 0);
    let (pile_keys, pile_rows) = (&mut pile_keys[..keys.len()], &mut pile_rows[..keys.len()]);
    for (&key, row) in keys.iter().zip(0..keys.len() as u32) {
        let start = &mut starts[cells[cell_of(key)] as usize];
        (pile_keys[*start as usize], pile_rows[*start as usize]) = (key, row);
        *start += 1;
    }
    starts
}

/// The least key, and how many bits the others' distance from it takes.
#[inline(always)]
fn span_of(keys: &[u64]) -> (u64, u32) {
    let (least, most) = keys.iter().fold((u64::MAX, 0), |(least, most), &key| (least.min(key), most.max(key)));
    (least, u64::BITS - most.saturating_sub(least).leading_zeros())
}

fn counts_to_starts(counts: &mut [u32]) {
    let mut total = 0;
    counts.iter_mut().for_each(|count| total += std::mem::replace(count, total));
}
