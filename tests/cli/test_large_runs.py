"""Real processes, really killed."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from distributed import Client

from cristae.hardware import allowed_cpus
from cristae.predictor import Job

COUNT = 480


@pytest.fixture
def command(made_up, tmp_path, request):
    """Predicts proteins that no other test has put in the cache."""
    sequences = made_up(COUNT, 40, seed=request.node.name)
    (path := tmp_path / "in.fasta").write_text(
        "".join(f">p{n}\n{s}\n" for n, s in enumerate(sequences))
    )
    return ["predict", str(path), "--model", "fast", "--threads", "1"]


def start(*arguments, module="cristae", **options):
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)], text=True, env=environment, **options
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)]
)
def test_a_stopped_run_leaves_no_output_and_carries_on(
    cristae, command, tmp_path, monkeypatch, stop, status
):
    output = tmp_path / "out.tsv"
    with start(*command, "-o", output, stderr=subprocess.PIPE) as run:
        wait_for(lambda: any(draft.stat().st_size for draft in tmp_path.glob(".out.tsv*")))
        run.send_signal(stop)
        assert "Traceback" not in run.stderr.read()
    assert (run.returncode, output.exists()) == (status, False)

    judged, judge = [], Job.judge
    monkeypatch.setattr(Job, "judge", lambda job, chunk: judged.extend(chunk) or judge(job, chunk))
    cristae(*command, "-o", output)
    assert 0 < len(judged) < COUNT
    assert output.read_text() == cristae(*command, "--no-cache", "--threads", 2)[1]


def test_a_full_disk_is_named_and_leaves_no_output(cristae, command, tmp_path):
    cristae("download", "--model", "fast")
    with start(
        *command,
        "-o",
        tmp_path / "out.tsv",
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    ) as run:
        said = run.stderr.read()
    assert (run.returncode, len(said.splitlines())) == (1, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["in.fasta"]
    assert len(cristae(*command)[1].splitlines()) == COUNT + 1


def test_two_runs_share_an_empty_cache(command, tmp_path, monkeypatch):
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path / "cache"))
    runs = [start(*command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (run.communicate(timeout=200)[0] for run in runs)
    assert (first, len(first.splitlines())) == (second, COUNT + 1)


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(cristae, command, tmp_path):
    contact = tmp_path / "scheduler.json"
    common = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        contact,
    )
    with ExitStack() as stack:

        def launch(*arguments, **options):
            process = stack.enter_context(start(*arguments, **options))
            stack.callback(process.kill)
            return process

        launch("scheduler", "--port", 0, *common, module="dask")
        workers = [
            launch("worker", "--nthreads", 1, "--no-nanny", *common, module="dask")
            for _ in range(2)
        ]
        with Client(scheduler_file=contact, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        address = json.loads(contact.read_text())["address"]
        run = launch(*command, "--no-cache", "--scheduler", address, stdout=subprocess.PIPE)
        rows = run.stdout.readline() + run.stdout.readline()
        workers[0].kill()
        assert run.poll() is None
        rows += run.stdout.read()
    assert rows == cristae(*command, "--no-cache")[1]


def test_threads_follow_the_jobs_allowance(monkeypatch):
    script = "from cristae.hardware import allowed_cpus; print(allowed_cpus())"
    one_core = {min(os.sched_getaffinity(0))}
    pinned = subprocess.check_output(
        [sys.executable, "-c", script], preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    )
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert (int(pinned), allowed_cpus.__wrapped__()) == (1, 1)
