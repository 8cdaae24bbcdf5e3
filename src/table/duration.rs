//! A length of time as people and programs spell it.

use jiff::{SignedDuration, Span, SpanRelativeTo};

/// The seconds in `25:32:37`, `-1:30` (hours and minutes), pandas' `2 days 01:00:00`, Python's `-1 day, 23:00:00` or
/// ISO 8601's `PT1H30M`.
pub(crate) fn seconds(cell: &str) -> Option<f64> {
    if cell.len() > 64 || !cell.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | 'P')) {
        return None;
    }
    let length = if cell.trim_start_matches('-').starts_with('P') {
        // `P1D` alone is more often a code.
        let span: Span = cell.contains('T').then(|| cell.parse().ok())??;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?
    } else if let Some((days, rest)) = cell.split_once(" day") {
        // The sign belongs to the days alone.
        let time = clock(rest.trim_start_matches(['s', ',', ' ', '+']))?;
        SignedDuration::from_hours(24 * i64::from(days.parse::<i32>().ok()?)) + time
    } else {
        cell.strip_prefix('-').map_or_else(|| clock(cell), |size| clock(size).map(|size| -size))?
    };
    Some(length.as_secs_f64())
}

fn clock(text: &str) -> Option<SignedDuration> {
    let (hours, rest) = text.split_once(':')?;
    let hours: u32 = hours.bytes().all(|byte| byte.is_ascii_digit()).then(|| hours.parse().ok())??;
    let is_plain = matches!(rest.as_bytes(), [_, _] | [_, _, b':', ..])
        && rest.bytes().all(|byte| matches!(byte, b'0'..=b':' | b'.' | b','));
    let time: jiff::civil::Time = is_plain.then(|| format!("00:{rest}").parse().ok())??;
    Some(SignedDuration::from_hours(hours.into()) + time.duration_since(jiff::civil::Time::midnight()))
}
