import http.client
import itertools
import json
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openapi_spec_validator
import pytest
import requests
from conftest import POSTS, TINY, fresh_posts, tagged
from huggingface_hub import InferenceClient
from prometheus_client.openmetrics.parser import text_string_to_metric_families


def tag(service, **body):
    return requests.post(f"{service.url}/tag", json=body)


def metrics(service):
    families = text_string_to_metric_families(requests.get(f"{service.url}/metrics").text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def begin(service, body):
    """A request whose body has not been sent."""
    connection = http.client.HTTPConnection(service.url.removeprefix("http://"))
    connection.putrequest("POST", "/tag")
    connection.putheader("Content-Length", str(len(body)))
    connection.endheaders()
    return connection


def wait_for_queue(service, length):
    while metrics(service)["jerga_queue_length",] != length:
        pass


def test_results_are_the_command_lines(serve, expected):
    def records(posts):
        return [{"text": post, "entities": entities} for post, entities in zip(posts, itertools.cycle(expected))]

    service, together, apart = serve(), fresh_posts(100), fresh_posts(20)
    assert service.url.startswith("http://127.0.0.1:")
    assert tag(service, texts=together).json() == {"results": records(together)}
    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(lambda post: tag(service, text=post).json(), apart)) == records(apart)
    assert tag(service, texts=[]).json() == {"results": []}
    sure = tag(service, texts=POSTS, offsets="utf16", min_score=0.9).json()["results"]
    assert [record["entities"] for record in sure] == tagged(POSTS, "--offsets=utf16", "--min-score=0.9") != expected
    counts = metrics(service)
    assert counts["jerga_posts_total",] == 121 * len(POSTS)
    assert counts["jerga_requests_total", "/tag", "200"] == 20 * len(POSTS) + 3


def test_hugging_faces_client(serve, expected):
    client = InferenceClient(serve("--token=sesame").url, token="sesame")
    found = [
        (one.start, one.end, one.entity_group, one.word, one.score) for one in client.token_classification(POSTS[0])
    ]
    assert found == [tuple(entity.values()) for entity in expected[0]]
    assert [one.word for one in client.token_classification(POSTS[0], ignore_labels=["LOC"])] == ["Shakira"]
    assert client.token_classification("nada") == []


def test_every_route_answers_as_its_openapi_document_says(serve):
    url = serve().url
    document = requests.get(f"{url}/openapi.json").json()
    openapi_spec_validator.validate(document)
    config = '<View><Labels name="l" toName="t"><Label value="LOC"/></Labels><Text name="t" value="$post"/></View>'
    tasks = [{"data": {"post": POSTS[0]}}, {"data": {"post": None}}, {"data": {}}]
    bodies = {
        "/tag": [{"text": POSTS[0]}, {"texts": POSTS, "min_score": 0.5, "offsets": "bytes"}],
        "/": [{"inputs": POSTS[0]}, {"inputs": POSTS}],
        "/view": [{"texts": POSTS}],
        "/setup": [{"schema": config}],
        "/predict": [{"tasks": tasks, "label_config": config}],
        "/webhook": [{"action": "PROJECT_UPDATED"}],
    }

    def check(value, described):
        schema = described["content"]["application/json"]["schema"]
        jsonschema.validate(value, {**schema, "components": document["components"]})

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for body in bodies[path] if method == "post" else [None]:
                response, described = requests.request(method, url + path, json=body), operation["responses"]["200"]
                assert response.ok and response.headers["content-type"].split(";")[0] in described["content"]
                if body:
                    check(body, operation["requestBody"])
                if "application/json" in described["content"]:
                    check(response.json(), described)
    predictions = requests.post(f"{url}/predict", json=bodies["/predict"][0]).json()["results"]
    assert [[region["value"]["text"] for region in one["result"]] for one in predictions] == [["Miami"], [], []]


def test_a_refusal_has_its_status_and_a_reason(serve):
    url = serve("--max-body=100000").url
    nested = "<a>" * 2400 + "</a>" * 2400
    for path, body, status, words in [
        ("/tag", b"vamos", 400, "a JSON object"),
        ("/tag", b'{"text": "\xff"}', 400, "line 1"),
        ("/tag", b'{"text": 3}', 400, "expected a string"),
        ("/tag", b'{"txt": ""}', 400, "unknown field `txt`"),
        ("/tag", b'{"text": "", "texts": []}', 400, "either text"),
        ("/tag", b'{"text": "", "min_score": 50}', 400, "from 0 to 1"),
        ("/", b'{"inputs": 3}', 400, "a list of strings"),
        ("/", b'{"inputs": "", "parameters": {"aggregation_strategy": "none"}}', 400, "whole entities"),
        ("/setup", b'{"schema": "<View"}', 400, "the label config"),
        ("/setup", json.dumps({"schema": nested}), 400, "the label config"),
        ("/setup", json.dumps({"schema": "<a>" * 30_000}), 413, "tags"),
        ("/tag", json.dumps({"texts": [""] * 10_001}), 413, "10,001 posts"),
        ("/tag", b" " * 20_000_000, 413, "--max-body"),
        ("/tag", iter([b" " * 60_000] * 2), 413, "--max-body"),
        ("/tags", b"", 404, "no such route"),
        ("/health", b"", 405, "another method"),
    ]:
        response = requests.post(url + path, data=body)
        assert response.status_code == status and words in response.json()["error"], (path, words, response.text)
    assert requests.post(f"{url}/tag", data='{"text": "ñ"}'.encode("utf-8-sig")).json()["text"] == "ñ"


def test_a_token_guards_all_but_the_page_and_health(serve, monkeypatch):
    monkeypatch.setenv("JERGA_TOKEN", "ses:ame")
    url = serve().url
    for path in ["/", "/tag", "/view", "/setup", "/predict", "/webhook"]:
        for headers in [{}, {"Authorization": "Bearer ses"}]:
            assert requests.post(url + path, json={}, headers=headers).status_code == 401
    assert [requests.get(url + path).status_code for path in ["/metrics", "/health", "/"]] == [401, 200, 200]
    assert requests.post(f"{url}/tag", json={"text": ""}, headers={"Authorization": "bearer ses:ame"}).ok
    assert requests.post(f"{url}/tag", json={"text": ""}, auth=("anyone", "ses:ame")).ok


def test_a_request_fills_the_queue_from_its_head_until_its_answer_is_read(serve):
    service, text = serve("--max-queue=1", "--max-body=50000000", "--timeout=600"), " " * 40_000_000
    slow = begin(service, body := json.dumps({"text": text}).encode())
    wait_for_queue(service, 1)
    busy = tag(service, text="")
    assert (busy.status_code, busy.headers["retry-after"]) == (429, "1") and "--max-queue" in busy.json()["error"]
    slow.send(body)
    answer = slow.getresponse()
    assert tag(service, text="").status_code == 429
    assert json.load(answer) == {"text": text, "entities": []}
    assert all(tag(service, text="").ok for _ in range(50))


def test_requests_that_wait_for_a_busy_thread_are_tagged_together(serve):
    bodies = [json.dumps({"text": text}).encode() for text in ["viva Messi " * 100_000, *["hola"] * 50]]
    service = serve("--threads=1", "--timeout=600")
    connections = [begin(service, body) for body in bodies]
    wait_for_queue(service, len(bodies))
    for connection, body in zip(connections, bodies, strict=True):
        connection.send(body)
    assert all(connection.getresponse().status == 200 for connection in connections)
    counts = metrics(service)
    assert counts["jerga_batches_total",] < counts["jerga_posts_total",] == len(bodies)


def test_a_slow_request_runs_out_of_time_and_gives_up_its_place(serve):
    service = serve("--timeout=1")
    late = begin(service, b"{}").getresponse()
    assert late.status == 503 and "--timeout 1" in json.load(late)["error"]
    assert metrics(service)["jerga_queue_length",] == 0


def test_a_mended_list_is_reloaded_as_another_version(serve, tmp_path):
    (never := tmp_path / "never.txt").write_text("Shakira\n")
    service = serve("--never", never)

    def state():
        names = [entity["text"] for entity in tag(service, text=POSTS[0]).json()["entities"]]
        return names, requests.get(f"{service.url}/health").json()["model_version"]

    before = state()
    never.write_text("Miami\n")
    service.reload("reloaded")
    assert (before[0], state()[0]) == (["Miami"], ["Shakira"]) and before[1] != state()[1]


def test_the_log_tells_of_tasks_that_were_too_many(serve):
    service = serve("--max-body=100")
    assert requests.post(f"{service.url}/predict", json={"tasks": [{}] * 100}).status_code == 413
    assert "--max-body" in service.wait_for("Label Studio")


def test_sigterm_finishes_the_requests_under_way(serve, expected):
    service, body = serve(), json.dumps({"text": POSTS[0]}).encode()
    slow = begin(service, body)
    wait_for_queue(service, 1)
    service.process.send_signal(signal.SIGTERM)
    service.wait_for("finishing")
    with pytest.raises(requests.ConnectionError):
        tag(service, text="")
    slow.send(body)
    assert json.load(slow.getresponse())["entities"] == expected[0]
    assert service.process.wait(60) == 0


def test_sighup_under_load_loses_no_request_and_keeps_the_old_model_for_a_bad_one(serve, tmp_path, expected):
    import jerga

    model, done, old = shutil.copy(TINY, tmp_path / "m.jerga"), threading.Event(), tagged(POSTS, "--model", TINY)
    service = serve("--model", model)

    def ask():
        return [record["entities"] for record in tag(service, texts=POSTS).json()["results"]]

    def client():
        while not done.is_set():
            assert ask() in (old, expected)

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client) for _ in range(4)]
        try:
            model.write_bytes(TINY.read_bytes()[:5000])
            service.reload("still serving")
            assert ask() == old
            jerga.load().save(model)
            service.reload("reloaded")
            assert ask() == expected
        finally:
            done.set()
    assert [client.result() for client in clients] == [None] * 4
    assert metrics(service)["jerga_reloads_total", "failed"] == 1


def test_a_request_may_choose_what_is_found(serve):
    service, text = serve(), "vamos a #Miami con Shakira y @BarackObama"
    for options, flags in [
        ({"types": ["PER"]}, ["--types=PER"]),
        ({"hashtags": False}, ["--no-hashtags"]),
        ({"handles": True}, ["--handles"]),
    ]:
        assert [tag(service, text=text, **options).json()["entities"]] == tagged([text], *flags) != tagged([text])
    assert "PER" in tag(service, text=text, types=["PERSON"]).json()["error"]


def test_work_that_cannot_be_done_in_time_is_refused_at_once_and_a_small_request_is_not(serve):
    service = serve("--threads=1", "--timeout=4", "--max-queue=1000")
    texts = [f"post {number} con Shakira en Miami y otras palabras más" for number in range(10_000)]
    assert tag(service, texts=texts[:2000]).ok
    # A repeated post would cost nothing.
    bodies = [json.dumps({"texts": [f"{request} {text}" for text in texts]}).encode() for request in range(100)]
    connections = [begin(service, body) for body in bodies]
    for connection, body in zip(connections, bodies, strict=True):
        connection.send(body)
    assert tag(service, text="hola").ok
    statuses = [connection.getresponse().status for connection in connections]
    assert 200 in statuses and 429 in statuses
