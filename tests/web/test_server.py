import gzip
import threading

import pytest

from cristae.predictor import Job
from cristae.web.jobs import MOST_UNFINISHED, Jobs
from cristae.web.server import MAX_BYTES, MAX_PROTEINS, create_app


@pytest.fixture(scope="module")
def client():
    jobs = Jobs("fast", None, "cpu")
    yield create_app(jobs).test_client()
    jobs.close()


def test_the_endpoint_takes_json_or_a_file(client, known, example):
    body = {"sequences": {"c1": known["CY1"]}, "assume_mito": True}
    (found,) = client.post("/api/predict", json=body).json["predictions"]
    assert (found["id"], found["prediction"], found["p_mitochondrial"]) == (
        "c1",
        "inner_membrane",
        None,
    )
    packed = gzip.compress(example.read_bytes())
    assert len(client.post("/api/predict", data=packed).json["predictions"]) == 8


@pytest.mark.parametrize(
    "body", [[], {"sequences": 3}, {"sequences": {"a": None}}, {"sequences": ""}]
)
def test_a_malformed_request_is_explained(client, body):
    answer = client.post("/api/predict", json=body)
    assert (answer.status_code, len(answer.json["error"]) > 20) == (400, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:1234"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost"}, 200),
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers, status):
    assert client.get("/", headers=headers).status_code == status


def test_input_past_the_limits_is_refused(client):
    for data in (bytes(MAX_BYTES + 1), b">a\nMKTAYIAKQRQ\n" * (MAX_PROTEINS + 1)):
        answer = client.post("/api/predict", data=data)
        assert (answer.status_code, "20 MB" in answer.json["error"]) == (413, True)
    bomb = gzip.compress(b">a\n" + b"MK\n" * 10**7, 1)
    assert "limit" in client.post("/api/predict", data=bomb).json["error"]


def test_the_server_answers_while_jobs_run(client, made_up, monkeypatch):
    release, judge = threading.Event(), Job.judge
    monkeypatch.setattr(Job, "judge", lambda job, chunk: release.wait(60) and judge(job, chunk))
    form = {"sequences": "".join(f">p\n{sequence}\n" for sequence in made_up(30, 20, seed=9))}
    ids = [client.post("/jobs", data=form).json["id"] for _ in range(MOST_UNFINISHED)]
    assert client.get(f"/jobs/{ids[0]}").json["finished"] is False
    assert client.post("/jobs", data=form).status_code == 503
    for id in ids:
        client.delete(f"/jobs/{id}")
    release.set()
    assert {client.get(f"/jobs/{id}/report.html").json["error"] for id in ids} == {"Cancelled."}
