//! The fast paths against slow, obvious twins, on random input.

use csv::{QuoteStyle, Terminator};
use proptest::collection::vec;
use proptest::num::f64::ANY;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rforest::internals::read::{Expected, ReadOptions, Reader, Want};
use rforest::internals::table::{Cells, Numbers};

use crate::support::*;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Everything that reading a table yields: each row's line and each column's cells, or the error.
fn outcome(text: &str, options: &ReadOptions) -> Result<(Vec<usize>, Vec<String>), String> {
    let reader = Reader::open(&[source(text)], options, &Expected::default()).map_err(|error| error.to_string())?;
    let wanted: Vec<_> = (0..reader.names().len()).map(|column| (column, Want::Any)).collect();
    let table = reader.read(&wanted).map_err(|error| error.to_string())?.table;
    let cells = |cells: &Cells| match cells {
        Cells::Numbers(numbers) => format!("{:?}", numbers.to_vec()),
        Cells::Texts(texts) => format!("{:?}", (0..texts.len()).map(|row| texts.get(row)).collect::<Vec<_>>()),
    };
    let lines = (0..table.rows).map(|row| table.lines.place(row).line).collect();
    Ok((lines, table.columns.iter().map(|column| cells(&column.cells)).collect()))
}

/// Cells as they stand in a file, most of them awkward.
fn written_cell() -> impl Strategy<Value = &'static str> {
    #[rustfmt::skip]
    const CELLS: &[&str] = &[
        "", "", "1", "007", "-2.50", "NA", " 3 ", "é", "5\"", "a\"\"", "\"\"", "\"1\"", "\"a,b\"", "\"a\nb\"",
        "\"\r\n\"", "\"\"\"\"", "\"a\"\",\n\"\"\"", " \"p,\nq\" ", "\"a\"b",
    ];
    prop_oneof![select(CELLS), select(&CELLS[..6])]
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn blocks_read_as_one_pass_wherever_they_are_cut(
        rows in vec((vec(written_cell(), 3), select(&["\n", "\n", "\r\n", "\n\n", ",\n"][..])), 0..12),
        last in select(&["", "", "", "1,2", "1,2,3", "1,2,\"3\n"][..]),
        delimiter in select(&[",", "\t", " "][..]),
        // Past the rows that the layout is settled from, text takes a column by surprise.
        plain_rows in select(&[0, 501][..]),
        block_bytes in 1..40_usize,
    ) {
        let rows: String = rows.iter().map(|(cells, end)| cells.join(",") + end).collect();
        let text = format!("a,b,c\n{}{rows}{last}", "01,2,3\n".repeat(plain_rows)).replace(',', delimiter);
        let delimiter = delimiter.parse().ok();
        let options = |block_bytes| ReadOptions { block_bytes, delimiter, ..ReadOptions::default() };
        prop_assert_eq!(outcome(&text, &options(Some(block_bytes))), outcome(&text, &options(None)));
    }

    #[test]
    fn what_the_csv_crate_writes_is_kept_unchanged(
        cells in prop_oneof![vec("[a-c1 ,\"\r\né]{0,5}", 1..40), vec("[a-c1 é]{0,70}", 1..40)],
        terminator in select(&[Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')][..]),
        style in select(&[QuoteStyle::Necessary, QuoteStyle::Always, QuoteStyle::NonNumeric][..]),
        block_bytes in 1..400_usize,
    ) {
        let mut writer = csv::WriterBuilder::new().quote_style(style).terminator(terminator).from_writer(vec![]);
        writer.write_record(["first", "x", "last"]).unwrap();
        cells.iter().for_each(|cell| writer.write_record([cell, "1", cell]).unwrap());
        let options = ReadOptions { block_bytes: Some(block_bytes), ..ReadOptions::default() };
        let schema = read("x,y\n1,a\n2,b\n").schema;
        let streamed = try_stream(writer.into_inner().unwrap(), &options, &schema, &["first", "last"]);
        prop_assert_eq!(streamed.unwrap().kept, [cells.clone(), cells]);
    }

    #[test]
    fn numbers_parse_as_the_standard_library_parses_them(
        cells in vec("-?([0-9]{1,9}(\\.[0-9]{0,9})?|[0-9]{0,3}\\.[0-9]{1,22}(e-?[0-9]{1,3})?|[0-9]{1,3})", 2..60),
        comma: bool,
    ) {
        let rows: String = cells.iter().map(|cell| format!("{cell}\tb\n")).collect();
        let text = format!("x\ty\n0.5\ta\n{rows}").replace('.', if comma { "," } else { "." });
        let decimal = Some(if comma { rforest::internals::table::Decimal::Comma } else { rforest::internals::table::Decimal::Point });
        let loaded = try_with(text, &ReadOptions { decimal, ..ReadOptions::default() }, &target("y")).unwrap();
        let expected: Vec<_> = cells.iter().map(|cell| cell.parse().ok()).collect();
        prop_assert_eq!(&values(&loaded.dataset.features)[0][1..], expected);
    }

    #[test]
    fn stored_numbers_come_back_bit_for_bit(
        wholes in vec((select(&[0_i64, 255, 32_767, -32_768, 1 << 31, -1 << 31, 1 << 53][..]), -2..=2_i64), 1..4),
        places in 0..12_i32,
        odd in vec(prop_oneof![Just(f64::NAN), Just(-0.0), any::<f32>().prop_map(f64::from), ANY], 0..2),
        (repeats, start) in (select(&[1, 40, 3000][..]), 0.0..1.0),
    ) {
        let scaled = wholes.iter().map(|(edge, step)| (edge + step) as f64 / 10_f64.powi(places));
        let values: Vec<f64> = scaled.chain(odd).flat_map(|value| std::iter::repeat_n(value, repeats)).collect();
        let first = (start * values.len() as f64) as usize;
        let mut read = vec![0.0; values.len() - first];
        Numbers::from(values.clone()).read(first, &mut read);
        let bits = |value: &f64| (!value.is_nan()).then_some(value.to_bits());
        prop_assert!(read.iter().map(bits).eq(values[first..].iter().map(bits)));
    }
}
