"""Trains and predicts on a Dask cluster. Dask schedules and retries the tasks; each task is one call into the library.

Every worker must see the files at the same paths. Options are the flags of `rf train` and `rf predict`, with
underscores for dashes: `min_leaf=5`, `ignore=["id", "notes"]`, `proba=True`.
"""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from operator import getitem
from pathlib import Path
from typing import Any

from . import _native

try:
    from dask.delayed import delayed
    from distributed import Client, LocalCluster
except ImportError as error:
    raise ImportError("rforest.dask needs Dask: pip install 'rforest[dask]'") from error

__all__ = ["Summary", "predict", "train"]

StrPath = str | os.PathLike[str]

# The program never chooses fewer. Sampling always takes this many, since it is for files beyond that rule's reach.
_LEAST_DEFAULT_TREES = 100
# A cluster that is not ours may still be growing, and a worker that comes late can only take tasks that are left.
_LEAST_TASKS = 8


@dataclass(frozen=True)
class Summary:
    """What `train` did."""

    trees: int
    rows: int
    # Whether each group of trees saw only a sample of the rows. Such a forest has no OOB scores or intervals.
    subsampled: bool
    notes: list[str]


@dataclass(frozen=True)
class _Job:
    """A command line that can travel to a worker."""

    arguments: list[str]
    threads: int

    def run(self, step: str, *inputs: object) -> Any:
        return getattr(_native.Job(self.arguments, self.threads), step)(*inputs)


def train(
    files: StrPath | Iterable[StrPath],
    target: str | list[str],
    output: StrPath,
    *,
    trees: int | None = None,
    seed: int = 0,
    sample_rows: int | None = None,
    tasks: int | None = None,
    scheduler: str | Client | None = None,
    workers: int | None = None,
    threads: int = 1,
    **options: object,
) -> Summary:
    """Grows a forest across workers, and saves it to `output`.

    Without `sample_rows`, the model is the very one that `rf train` gives: grown by one worker, since its steps judge
    the whole forest, or with `plain=True` as a shard in each of `tasks`. With it, each grows a group of trees on its
    own sample of about that many rows from all the files, so that no worker holds more. `scheduler` is an address or a
    client; without one, `workers` local processes start. `threads` is the number that one task uses, or -1 for all of
    its machine's cores.
    """
    paths = _paths(files)
    if refused := options.keys() & {"shard", "oob", "importance", "random_state", "n_estimators", "ntree"}:
        raise TypeError(f"train() does not take {', '.join(sorted(refused))}")
    if any(count is not None and not (isinstance(count, int) and count > 0) for count in (trees, sample_rows, tasks)):
        raise ValueError("trees, sample_rows and tasks must be whole numbers above 0")
    _check_output(Path(output), paths)
    most_tasks = trees or _LEAST_DEFAULT_TREES
    flags = _flags({"target": target, "trees": most_tasks if sample_rows else trees, "seed": seed, **options})
    job = _Job([*flags, "--", *paths], max(threads, 0))
    # A mistake in the options shows here, before any worker starts.
    has_shards = _native.Job(job.arguments, job.threads).has_shards()

    with _client(scheduler, workers) as client:
        slots = _slots(client, may_grow=scheduler is not None)
        if sample_rows is None:
            if has_shards:
                model, notes = _grow_shards(client, job, min(tasks or slots, most_tasks))
            else:
                # A cluster of our own has nothing else to do with this machine's cores.
                model, notes = _grow_whole(client, _Job(job.arguments, job.threads if scheduler else 0))
            rows = json.loads(model.header())["training"]["rows"]
        else:
            sampler = client.submit(job.run, "sampler", pure=False).result()
            counts = client.gather([client.submit(job.run, "count", sampler, path, pure=False) for path in paths])
            rows = sum(counts)
            # By default the samples together hold each row about four times, so that few rows are in none.
            groups = min(tasks or max(slots, math.ceil(4 * rows / sample_rows)), most_tasks)
            samples = _samples(job, sampler, list(zip(paths, counts, strict=True)), seed, groups, sample_rows)
            model, notes = _grow_groups(client, job, sampler, samples)
            notes.append(
                f"The forest is subsampled: each of {groups} groups of trees grew on about "
                f"{min(sample_rows, rows):,} of the {rows:,} rows. It has no OOB scores or intervals."
            )
    model.save(output)
    return Summary(json.loads(model.header())["settings"]["trees"], rows, sample_rows is not None, notes)


def predict(
    model: StrPath,
    files: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    scheduler: str | Client | None = None,
    workers: int | None = None,
    threads: int = 1,
    **options: object,
) -> list[Path]:
    """Runs `rf predict` on each file, in constant memory, and returns the CSV files that it wrote in `folder`."""
    paths, model = _paths(files), os.path.abspath(model)
    digits = len(str(len(paths)))
    names = [f"{index:0{digits}}-{Path(path).name.split('.')[0]}.csv" for index, path in enumerate(paths, 1)]
    outputs = [Path(folder, name).absolute() for name in names]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for output in filter(Path.exists, outputs):
        _check_output(output, paths)
    commands = [
        [*_flags({**options, "output": out}), "--", model, path] for path, out in zip(paths, outputs, strict=True)
    ]
    with _client(scheduler, workers) as client:
        client.gather([client.submit(_predict_file, command, max(threads, 0), pure=False) for command in commands])
    return outputs


def _predict_file(arguments: list[str], threads: int) -> None:
    _native.predict_file(arguments, threads)


def _slots(client: Client, may_grow: bool) -> int:
    """As many tasks for every thread, counting the workers that have been asked for and are not yet there."""
    present = list(client.nthreads().values())
    planned = len(getattr(client.cluster, "plan", ()))
    threads = max(1, sum(present), planned * max(present, default=1))
    return threads * math.ceil(_LEAST_TASKS / threads) if may_grow else threads


def _grow_whole(client: Client, job: _Job) -> tuple[_native.Model, list[str]]:
    whole, notes = client.submit(job.run, "whole", pure=False).result()
    return _native.Model(whole), [*notes, "One worker grew the whole forest; plain=True shares its trees among all."]


def _grow_shards(client: Client, job: _Job, count: int) -> tuple[_native.Model, list[str]]:
    shards = [client.submit(job.run, "shard", index + 1, count, pure=False) for index in range(count)]
    merger = _native.Merger()
    while shards:
        part, notes = shards.pop(0).result()
        merger.add("a shard", part)
    return merger.finish(), notes


def _samples(job: _Job, sampler: str, files: list[tuple[str, int]], seed: int, groups: int, size: int) -> list[Any]:
    """For each group, the lazy list of its sample's pieces, one from each file."""
    counts = [rows for _, rows in files]
    total = sum(counts)
    if total == 0:
        raise ValueError("the files have no rows of data")
    # One reading of a file serves as many groups as keep its pieces, all told, within the size of one sample.
    per_reading = max(1, total // max(counts))
    samples = []
    for first in range(0, groups, per_reading):
        served = list(range(first, min(first + per_reading, groups)))
        readings = [
            delayed(job.run)("pieces", sampler, path, (seed, served, size / total, first_row))
            for (path, _), first_row in zip(files, accumulate(counts, initial=0), strict=False)
        ]
        samples += [[delayed(getitem)(pieces, index) for pieces in readings] for index in range(len(served))]
    return samples


def _grow_groups(client: Client, job: _Job, sampler: str, samples: list[Any]) -> tuple[_native.Model, list[str]]:
    schema, notes = delayed(job.run, nout=2)("schema", sampler, samples[0])
    groups = [
        delayed(job.run)("group", sampler, schema, sample, (index, len(samples)))
        for index, sample in enumerate(samples, 1)
    ]
    notes, *groups = client.compute([notes, *groups])
    merger = _native.Merger()
    while groups:
        merger.add("a group of trees", groups.pop(0).result())
    return merger.finish(), notes.result()


@contextmanager
def _client(scheduler: str | Client | None, workers: int | None) -> Iterator[Client]:
    if scheduler is not None and workers is not None:
        raise ValueError("workers is the size of a local cluster, so it cannot be combined with scheduler")
    if isinstance(scheduler, Client):
        yield scheduler
    elif scheduler is not None:
        with Client(scheduler, set_as_default=False) as client:
            yield client
    else:
        with _local_cluster(workers) as cluster, Client(cluster, set_as_default=False) as client:
            yield client


@contextmanager
def _local_cluster(workers: int | None, **options: object) -> Iterator[LocalCluster]:
    """Worker processes on this machine. A scheduler runs whatever it is sent, so nothing listens beyond loopback."""
    # Its HTTP server starts with or without the dashboard, and unless told otherwise on every interface.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    # Dask sets its workers' variables in this process, whenever it starts or restarts one.
    with _environment_kept():
        with _environment_kept():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs=quiet,
                **options,
            )
        with cluster:
            yield cluster


@contextmanager
def _environment_kept() -> Iterator[None]:
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before.items() - os.environ.items())


def _check_output(output: Path, inputs: list[str]) -> None:
    if not output.absolute().parent.is_dir():
        raise FileNotFoundError(f"there is no folder {output.parent} to save {output.name} in")
    if output.exists() and any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is an input, and would be overwritten; choose another output")


def _paths(files: StrPath | Iterable[StrPath]) -> list[str]:
    paths = [os.path.abspath(path) for path in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise ValueError("there are no files to read")
    return paths


def _flags(options: Mapping[str, object]) -> list[str]:
    flags = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        values = given if isinstance(given, list | tuple) else [given]
        flags += [
            flag if value is True else f"{flag}={value}" for value in values if value is not None and value is not False
        ]
    return flags
