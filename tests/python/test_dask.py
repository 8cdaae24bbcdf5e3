"""The driver on real clusters of two worker processes."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, WorkerPlugin

import rforest.dask

from conftest import generated, rf, write_table


@pytest.fixture(scope="module")
def client():
    with rforest.dask._local_cluster(2, memory_limit="400MB") as cluster, Client(cluster) as client:
        yield client


def files_sorted_by_class(rows, count, **options):
    X, targets = generated(rows, classes=4)
    table = X.assign(y=targets["kind"]).sort_values("y", ignore_index=True)
    paths = [f"part-{index}.csv" for index in range(count)]
    for path, chosen in zip(paths, np.array_split(np.arange(rows), count), strict=True):
        table.iloc[chosen].to_csv(path, **{"index": False, **options})
    return paths


@pytest.mark.parametrize(
    ("flags", "options"),
    [("", {}), ("--plain --min-leaf 3 --calibrate", {"plain": True, "min_leaf": 3, "calibrate": True})],
)
def test_the_default_cluster_gives_the_single_runs_model(flags, options):
    files = files_sorted_by_class(500, 2)
    rf("train", *files, "--target", "y", "--ignore", "x,side", *flags.split(), "-o", "one.rf")
    summary = rforest.dask.train(files, "y", "many.rf", workers=2, ignore=["x", "side"], **options)
    assert Path("many.rf").read_bytes() == Path("one.rf").read_bytes()
    assert (summary.trees, summary.rows, summary.subsampled) == (500, 500, False)


@pytest.mark.parametrize(
    ("target", "options"),
    [(["y", "gaps"], {}), ("x", {"event": "died"}), ("y", {"ccp_alpha": 0.002, "class_weight": "balanced_subsample"})],
)
def test_every_kind_of_forest_is_shared_among_workers(client, target, options):
    X, targets = generated(400)
    write_table("data.csv", X.assign(died=X.index % 3 > 0).fillna({"gaps": 0}), targets["amount"] > 4)
    rf("train", "data.csv", *rforest.dask._flags({"target": target, **options}), "--plain", "--trees=9", "-o", "one.rf")
    rforest.dask.train("data.csv", target, "many.rf", trees=9, plain=True, scheduler=client, **options)
    assert Path("many.rf").read_bytes() == Path("one.rf").read_bytes()
    rforest.dask.train("data.csv", target, "sampled.rf", trees=9, sample_rows=200, scheduler=client, **options)
    assert rf("predict", "sampled.rf", "data.csv").count("\n") == 401


def test_a_local_cluster_listens_on_loopback_only(client):
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in family for socket in process.net_connections() if socket.status == "LISTEN"]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_a_local_cluster_leaves_the_callers_environment_alone(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    before = dict(os.environ)
    rforest.dask.train(files_sorted_by_class(100, 1), "y", "model.rf", trees=2, workers=1)
    assert dict(os.environ) == before


def test_a_cluster_that_has_no_workers_yet_gets_tasks_for_several():
    files = files_sorted_by_class(100, 1)
    with rforest.dask._local_cluster(0) as cluster, Client(cluster) as client, ThreadPoolExecutor() as background:
        training = background.submit(rforest.dask.train, files, "y", "model.rf", trees=20, plain=True, scheduler=client)
        while not cluster.scheduler.tasks and not training.done():
            time.sleep(0.01)
        cluster.scale(1)
        assert training.result().trees == 20
        assert len({step.key for step in cluster.scheduler.transition_log if step.finish == "memory"}) >= 8


def test_a_worker_that_dies_midway_changes_nothing(client):
    marker = os.path.abspath("killed")

    class DiesOnItsSecondTask(WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 2 and not os.path.exists(marker):
                open(marker, "w").close()
                psutil.Process().kill()

    files = files_sorted_by_class(500, 2)
    rf("train", *files, "--target", "y", "--trees", 40, "--plain", "-o", "one.json")
    client.register_plugin(DiesOnItsSecondTask(), name="dies")
    rforest.dask.train(files, "y", "many.json", trees=40, plain=True, tasks=8, scheduler=client.scheduler.address)
    client.wait_for_workers(2)
    client.unregister_worker_plugin("dies")
    assert os.path.exists(marker)
    assert Path("many.json").read_bytes() == Path("one.json").read_bytes()


def test_samples_of_sorted_files_lose_no_more_than_one_machines_sample(client):
    files = files_sorted_by_class(40_000, 4, index=True)
    X, targets = generated(5000, seed=1, classes=4)
    write_table("test.csv", X, targets["kind"])
    summary = rforest.dask.train(files, "y", "many.rf", trees=60, sample_rows=4000, tasks=12, scheduler=client)
    assert summary.subsampled and summary.rows == 40_000 and "subsampled" in summary.notes[-1]
    rf("train", *files, "--target", "y", "--trees", 60, "--sample-fraction", 0.1, "--plain", "-o", "one.rf")
    many, one = (
        json.loads(rf("eval", model, "test.csv", "--json"))["test"]["brier"] for model in ("many.rf", "one.rf")
    )
    assert many**0.5 < 1.03 * one**0.5


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_samples_do_not_depend_on_how_the_rows_are_cut_into_files(client, dialect):
    for count in (1, 5):
        files = files_sorted_by_class(2000, count, **dialect)
        rforest.dask.train(files, "y", f"{count}.json", trees=6, sample_rows=300, tasks=6, scheduler=client)
    assert Path("1.json").read_bytes() == Path("5.json").read_bytes()
    model = json.loads(Path("5.json").read_text())
    assert [column["type"] for column in model["schema"]["columns"]] == ["number"] * 3 + ["category"] * 2
    assert len({run["fingerprint"] for run in model["training"]["runs"]}) == 6
    assert 230 < model["training"]["rows"] / 6 < 370


def test_a_class_that_the_first_sample_lacks_is_kept(client):
    table = pd.DataFrame({"x": np.arange(3000) / 7, "y": ["b", "c"] * 1499 + ["a", "d"]})
    table.to_csv("data.csv", index=False)
    rforest.dask.train("data.csv", "y", "model.json", trees=60, sample_rows=300, tasks=60, scheduler=client)
    assert list(rforest.load("model.json").classes_) == ["a", "b", "c", "d"]


def test_each_file_gets_the_programs_predictions(client):
    files = files_sorted_by_class(300, 3)
    rf("train", *files, "--target", "y", "--trees", 10, "-o", "model.rf")
    outputs = rforest.dask.predict("model.rf", files, "out", scheduler=client, proba=True, keep="x")
    assert [path.read_text() for path in outputs] == [
        rf("predict", "model.rf", f, "--proba", "--keep", "x") for f in files
    ]


def test_mistakes_are_plain_errors(client):
    files = files_sorted_by_class(300, 2)
    for target, output, options, reason in [
        ("y", "model.rf", {"min_lief": 3}, "min-lief"),
        ("why", "model.rf", {}, "no column `why`"),
        ("y", files[0], {}, "overwritten"),
        ("y", "model.rf", {"sample_rows": 100, "calibrate": True}, "sample_rows"),
    ]:
        with pytest.raises(ValueError, match=reason):
            rforest.dask.train(files, target, output, scheduler=client, **options)
    assert not Path("model.rf").exists()
