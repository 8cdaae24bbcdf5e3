"""Times `rf predict MODEL -`: one row at a time on an open pipe, and many on a full one beside the same file.

python benches/serving.py
"""

import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

from tables import RF, ROOT, print_header, print_row, rf

SINGLE_ROWS = 1000
COPIES = 200


def milliseconds(model: Path, header: list[bytes], lines: list[bytes]) -> list[float]:
    """From the writing of each line to the reading of its answer."""
    command = [str(RF), "predict", str(model), "-", "--json", "--quiet"]
    times = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        server.stdin.writelines(header)
        for line in lines:
            start = time.perf_counter()
            server.stdin.write(line)
            server.stdin.flush()
            server.stdout.readline()
            times.append(1000 * (time.perf_counter() - start))
    return times[1:]


def seconds(script: str, model: Path, rows: Path) -> str:
    """The best of three, by the clock and by the processor."""
    times = []
    for _ in range(3):
        start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(["sh", "-c", script, RF, model, rows], stdout=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append((time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime))
    return "{:.2f} ({:.2f})".format(*map(min, zip(*times, strict=True)))


def main() -> None:
    loans = ROOT / "data/loans.csv"
    header, *csv = loans.read_bytes().splitlines(keepends=True)
    json = pd.read_csv(loans).to_json(orient="records", lines=True).encode().splitlines(keepends=True)
    print_header("Input", "One row, median ms", "99th percentile", "File, s (CPU)", "Full pipe, s (CPU)")
    with tempfile.TemporaryDirectory() as folder:
        model, rows = Path(folder) / "model.rf", Path(folder) / "rows"
        rf("train", loans, "--target", "default", "--ignore", "reminders", "-o", model)
        for name, start, lines in [("CSV", [header], csv), ("JSON lines", [], json)]:
            times = milliseconds(model, start, lines[:SINGLE_ROWS])
            rows.write_bytes(b"".join(start + lines * COPIES))
            whole = [
                seconds(script, model, rows)
                for script in ('"$0" predict -q "$1" "$2"', 'cat "$2" | "$0" predict -q "$1" -')
            ]
            print_row(name, f"{statistics.median(times):.2f}", f"{statistics.quantiles(times, n=100)[-1]:.2f}", *whole)


if __name__ == "__main__":
    main()
