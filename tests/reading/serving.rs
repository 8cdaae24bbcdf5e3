//! `rf predict` on a pipe that stays open, on rows that cannot be read, and on patterns of files.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::sandbox::*;
use crate::support::assert_mentions;

/// A running `rf` whose input stays open.
struct Server(Child, Receiver<String>);

impl Server {
    fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut command = sandbox.command(line);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (out, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || out.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self(child, lines)
    }

    fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// The limit only keeps a failing test from hanging.
    fn line(&self) -> String {
        self.1.recv_timeout(Duration::from_secs(60)).expect("there is an answer") + "\n"
    }

    /// Sends each piece, and waits for one line in return before it sends the next.
    fn converse(mut self, pieces: &[impl AsRef<[u8]>]) -> String {
        let answer = |piece| {
            self.send(piece);
            self.line()
        };
        let answers = pieces.iter().map(answer).collect();
        assert!(self.0.wait_with_output().unwrap().status.success() && self.1.recv().is_err());
        answers
    }
}

fn trained() -> Sandbox {
    let row = |row: usize| {
        let (size, town, day, month) = (row * 37 % 2000, row % 3, 1 + row % 28, 1 + row % 11);
        let y = size + 500 * town + 200 * month;
        format!("{size}.5,{},{day:02}/{month:02}/2024,{y}", ["Köln", "New York", "Oslo"][town])
    };
    Sandbox::trained(&numbered("size,town,when,y", 300, row), "--trees 10")
}

#[test]
fn each_row_is_answered_before_the_next_comes_and_as_in_a_file() {
    let sandbox = trained();
    let tables: [&[&str]; 7] = [
        &["size,town,when\n", "12.5,Köln,02/03/2024\n", ",,\n", "1900,\"New\nYork\",\n", "\"1,234\",Oslo,13/01/2024\n"],
        &["\u{feff}size;town;when\r\n", "1900,5;Oslo;02/03/2024\r\n", "1.234;New York;2024-05-01\r\n"],
        &["An export\n\nwhen\tid\tsize\ttown\n", "01/02/2024\t1\t3\tNew York\n"],
        &["sep=|\n@time|size|town|when\n", "1|1500|Oslo|\n"],
        &["size town when\n", "1500 Oslo 01/02/2024\n"],
        &["\"size\",\"town\",\"when\"\n", "\"1\",1500,\"Oslo\",\"01/02/2024\"\n"],
        &["size,town,when\n"],
    ];
    for pieces in tables {
        sandbox.write("new.csv", pieces.concat());
        let answers = Server::start(&sandbox, "predict model.json - --keep size").converse(pieces);
        assert_eq!(answers, sandbox.ok("predict model.json new.csv --keep size"), "{pieces:?}");
    }
    let lines = ["{\"size\":12.5}\n", "{\"when\":\"02/03/2024\",\"town\":\"K\\u00f6ln\",\"size\":1234}\n", "{}\n"];
    sandbox.write("new.csv", "size,town,when,id\n12.5,,,1\n1234,Köln,02/03/2024,2\n,,,3\n");
    for command in ["predict", "explain"] {
        let answers = Server::start(&sandbox, &format!("{command} model.json - --json")).converse(&lines);
        assert_eq!(answers, sandbox.ok(&format!("{command} model.json new.csv --json")));
    }
}

#[test]
fn rows_without_a_header_are_answered_one_by_one() {
    let table = numbered("0.5,7,a", 40, |row| format!("{row}.5,{},{}", row % 9, ["a", "b"][row / 20]));
    let sandbox = Sandbox::with(&table);
    sandbox.ok("train data.csv --target 3 --trees 10");
    let answers = Server::start(&sandbox, "predict model.json - --json").converse(&["1.5,2\n", "39,2\n"]);
    assert_eq!(answers, "{\"prediction\":\"a\"}\n{\"prediction\":\"b\"}\n");
}

#[test]
fn a_full_pipe_cut_anywhere_gives_the_answers_of_its_file() {
    let sandbox = trained();
    let table =
        numbered("size,town,when", 20_000, |row| format!("{},\"New York\",{}/03/2024", row % 2000, 1 + row % 28));
    sandbox.write("new.csv", &table);
    let expected = sandbox.ok("predict model.json new.csv");
    for size in [7, 5000, table.len()] {
        let mut server = Server::start(&sandbox, "predict model.json -");
        table.as_bytes().chunks(size).for_each(|piece| server.send(piece));
        assert!(server.0.wait_with_output().unwrap().status.success());
        assert!(server.1.iter().eq(expected.lines()), "{size}");
    }
}

#[test]
fn a_missing_column_is_an_error_while_the_pipe_is_open() {
    let sandbox = trained();
    let mut server = Server::start(&sandbox, "predict model.json -");
    let _open = server.0.stdin.take().inspect(|mut pipe| pipe.write_all(b"size,town,wen\n").unwrap());
    assert_mentions(&String::from_utf8_lossy(&server.0.wait_with_output().unwrap().stderr), &["no column `when`"]);
}

#[test]
fn bad_rows_get_blanks_and_the_others_their_own_answers() {
    let sandbox = trained();
    let rows: [(&[u8], bool); 9] = [
        (b"0,1,2,3,4,5,6\n", false),
        (b"1,12.5,K\xc3\xb6ln,25/03/2024\n", true),
        (b"2,big,Oslo,02/03/2024\n", false),
        (b"3,1500,Oslo,02/03/2024\n", true),
        (b"4,1500,Oslo,soon\n", false),
        (b"5,1500\n", false),
        (b"6,\"2,5\",Oslo,03/25/2024\n", false),
        (b"7,900,Oslo,26/03/2024\n", true),
        (b"8,900,K\xf6ln,26/03/2024\n", false),
    ];
    let header: &[u8] = b"id,size,town,when\n";
    let answer = |(id, (row, is_good)): (usize, (&[u8], bool))| {
        sandbox.write("one.csv", [header, row].concat());
        let alone = || sandbox.ok("predict model.json one.csv --keep id").replace("id,prediction\n", "");
        if is_good { alone() } else { format!("{id},\n") }
    };
    let expected = "id,prediction\n".to_owned() + &rows.into_iter().enumerate().map(answer).collect::<String>();
    let pieces = Vec::from_iter([header].into_iter().chain(rows.map(|(row, _)| row)));
    let flags = "--keep id --bad-rows blank --encoding utf-8";
    assert_eq!(Server::start(&sandbox, &format!("predict model.json - {flags}")).converse(&pieces), expected);
    sandbox.write("new.csv", pieces.concat());
    let run = sandbox.run(&format!("predict model.json new.csv {flags}"));
    assert_eq!((run.status, run.out), (Some(0), expected));
    assert_mentions(&run.err, &["No answer for new.csv, line 2", "6 rows"]);
    assert!(!run.err.contains("missing where"), "{}", run.err);
    sandbox.fails("predict model.json new.csv --encoding utf-8", 1, "line");

    // An odd first row does not set the decimal mark for all that follow.
    let odd = ["size,town,when\n", "\"2,5\",Oslo,\n", "1.234,Oslo,\n"];
    sandbox.write("one.csv", [odd[0], odd[2]].concat());
    let expected = sandbox.ok("predict model.json one.csv").replace("prediction\n", "prediction\n\"\"\n");
    assert_eq!(Server::start(&sandbox, "predict model.json - --bad-rows blank").converse(&odd), expected);

    let lines = ["{\"size\":\"big\"}\n", "{\"size\":\n", "oops\n"];
    let answers =
        Server::start(&sandbox, "predict model.json - --json --bad-rows blank --interval 0.8").converse(&lines);
    assert_eq!(answers, "{\"prediction\":null,\"lower\":null,\"upper\":null}\n".repeat(3));
}

#[test]
fn no_bad_row_changes_how_later_rows_are_read() {
    let (sandbox, header) = (trained(), &b"size,town,when\n"[..]);
    let good = "12.5,Köln,25/03/2024\n".as_bytes();
    sandbox.write("one.csv", [header, good].concat());
    let expected = sandbox.ok("predict model.json one.csv").replace("prediction\n", "prediction\n\"\"\n");
    for bad in [&b"1,1500,Oslo,02/03/2024\n"[..], b"900,K\xf6ln,26/03/2024\n", b"error,failed,none\n"] {
        let server = Server::start(&sandbox, "predict model.json - --bad-rows blank");
        assert_eq!(server.converse(&[header, bad, good]), expected);
    }
    sandbox.write("new.csv", [header, b"error,failed,none\n", good].concat());
    assert_eq!(sandbox.ok("predict model.json new.csv --bad-rows blank"), expected);
}

#[test]
fn each_json_line_may_spell_the_keys_in_its_own_letter_case() {
    let sandbox = trained();
    let lines =
        ["{\"Size\":5,\"TOWN\":\"Oslo\"}\n", "{\"size\":5,\"town\":\"Oslo\"}\n", "{\"SIZE\":5,\"Town\":\"Oslo\"}\n"];
    sandbox.write("one.csv", "size,town,when\n5,Oslo,\n");
    let expected = sandbox.ok("predict model.json one.csv --json");
    assert_eq!(Server::start(&sandbox, "predict model.json - --json").converse(&lines), expected.repeat(3));
    sandbox.write("new.jsonl", lines.concat() + "{\"size\":5,\"Size\":1900,\"town\":\"Oslo\"}\n");
    assert_eq!(sandbox.ok("predict model.json new.jsonl --json"), expected.repeat(4));
}

#[test]
fn a_pattern_stands_for_its_files_where_no_shell_has_expanded_it() {
    let sandbox = trained();
    let table = sandbox.read("data.csv");
    let (header, rows) = table.split_at(table.find('\n').unwrap() + 1);
    let (first, second) = rows.split_at(rows.match_indices('\n').nth(70).unwrap().0 + 1);
    for (name, rows) in [("part-1.csv", first), ("part-2.csv", second), (".part-3.csv", first), ("part-[1].tsv", first)]
    {
        sandbox.write(name, header.to_owned() + rows);
    }
    assert_eq!(sandbox.ok("predict model.json *part-?.csv"), sandbox.ok("predict model.json data.csv"));
    sandbox.ok("predict model.json part-[1].tsv");
    for shard in [1, 2] {
        sandbox.ok(&format!("train part-*.csv --target y --trees 10 --shard {shard}/2 -o shard-{shard}.rf"));
    }
    sandbox.ok("merge shard-*.rf -o merged.rf");
    sandbox.ok("train part-1.csv part-2.csv --target y --trees 10 --plain -o whole.rf");
    assert!(sandbox.bytes("merged.rf") == sandbox.bytes("whole.rf"));
    sandbox.fails("train part-*.csv part-1.csv --target y", 2, "twice");
    sandbox.fails("predict model.json part-*.csv -o part-2.csv", 2, "overwritten");
    sandbox.fails("inspect none-*.csv", 1, "no such file");
}
