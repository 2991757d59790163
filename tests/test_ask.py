"""`ask`, against servers on loopback: stand-ins that fail as real ones do, and `transformers serve`."""

import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from answering import NAMES, bare, completion, listing, quoted, serving, text_in
from helpers import RECAST, cli, files_of, labelled, read_jsonl, records, wait_until, write, write_jsonl

import recast

KEY = "a-made-up-key-123"
TEXTS = [f"Ann{n} slept" for n in range(12)]
SOON = {"retry-after-ms": 1}
HANG = 300  # seconds. Only a test that has failed already waits so long.


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")


@pytest.fixture
def data(tmp_path):
    return bare(tmp_path, NAMES, *TEXTS)


def first_word(body):
    return completion(listing(("PER", quoted(text_in(body).split()[0]))))


def asked(server):
    return Counter(map(text_in, server.bodies))


def ask(data, server, **options):
    return recast.ask(data, **{"model": "tiny", "url": server.url} | options)


def test_requests_run_side_by_side_and_each_text_is_paid_for_once(tmp_path):
    data = bare(tmp_path, NAMES, *TEXTS[:9], TEXTS[0])
    together = threading.Barrier(4, timeout=HANG)

    def answer(body):
        if len(server.bodies) > 1:
            together.wait()
        return first_word(body)

    with serving(answer) as server:
        said = cli("ask", data, "--model", "tiny", "--url", server.url, "--concurrency", 4).output
        assert "labelled 10 record(s), with 9 request(s) and 990 tokens" in said
        assert ask(data, server).requests == 0
    assert asked(server) == Counter(TEXTS[:9]) and server.keys == {f"Bearer {KEY}"}
    assert [labelled(record, "PER") for record in records(data)] == [f"Ann{n}" for n in (*range(9), 0)]


def test_it_waits_when_the_server_says_so(data, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)

    def answer(body):
        if len(server.bodies) == 1:
            return 429, {"error": {"message": "Slow down."}}, {"Retry-After": 7}
        return (429, {}, SOON) if len(server.bodies) < 6 else first_word(body)

    with serving(answer) as server:
        assert ask(data, server, size=1).decided == 1
    assert 7 in waits


def test_a_faulty_answer_is_asked_once_more_and_then_left(data):
    def answer(body):
        is_second = "was cut off" in body["messages"][-1]["content"]
        if text_in(body) == TEXTS[1] or (text_in(body) == TEXTS[0] and not is_second):
            return completion('{"targets": []}', finish="length")
        return first_word(body)

    with serving(answer) as server:
        result = ask(data, server)
        assert (result.decided, result.undecided) == (11, {"the answer was cut off": 1})
        assert ask(data, server).passed_over == 1
        assert asked(server) == Counter(TEXTS + TEXTS[:2])
        cli("ask", data, "--model", "tiny", "--url", server.url, "--again", exit_code=1)
    assert TEXTS[1] not in [record.text for record in records(data)]


def test_new_guidelines_or_settings_make_answers_due_and_old_ones_come_back_for_nothing(data, tmp_path):
    def answer(body):
        return completion(listing()) if "Nobody" in body["messages"][0]["content"] else first_word(body)

    with serving(answer) as server:
        ask(data, server)
        assert ask(data, server, guidelines=write(tmp_path / "new.txt", "Nobody counts.")).requests == 12
        assert not any(record.targets for record in records(data))
        back = ask(data, server, settings={"max_tokens": 99})
        assert (back.requests, back.decided) == (0, 12) and all(record.targets for record in records(data))
        assert ask(data, server, settings={"temperature": "0.5"}, size=2).requests == 2
        assert ask(data, server, model="other", size=3).requests == 3
    assert server.bodies[24]["temperature"] == 0.5
    assert sum("Nobody counts." in file.read_text() for file in data.glob("asked/guidelines-*")) == 1


def test_a_rebuild_with_other_tokens_costs_nothing_unless_an_answer_no_longer_fits(tmp_path):
    rows = [{"text": "Ann, Bo slept."}, {"text": "Cy slept."}]
    schema, data = write(tmp_path / "names.toml", NAMES), tmp_path / "data"
    recast.build(schema, rows, data, split="none")
    with serving(first_word) as server:
        ask(data, server)
        recast.build(schema, rows, data, split="none", pretokenized=True, force=True)
        assert ask(data, server).requests == 1
    assert [labelled(record, "PER") for record in records(data)] == ["Ann,", "Cy"]


@pytest.mark.parametrize(
    ("status", "error", "advice", "most"),
    [
        (401, {"message": f"Bad key {KEY}."}, "set the right key", 1),
        (404, {"message": "No such model."}, "check the model's name", 1),
        (429, {"message": "Pay.", "code": "insufficient_quota"}, "Pay.", 3),
        (400, {"message": "Unknown model."}, "the model's name (tiny)", 3),
        (200, {"message": "A web page."}, "no chat completion", 3),
    ],
)
def test_what_no_request_can_escape_stops_the_run_at_once(data, status, error, advice, most):
    with serving(lambda _: (status, {"error": error}, SOON)) as server:
        said = cli("ask", data, "--model", "tiny", "--url", server.url, exit_code=2).output
    assert advice in said and KEY not in said and len(server.bodies) <= most
    assert not any(KEY.encode() in content for content in files_of(data).values()) and not records(data)


def test_no_text_goes_to_an_address_that_the_user_did_not_name(data, monkeypatch):
    with serving(first_word) as other, serving(lambda _: (307, {}, {"Location": f"{other.url}/x"})) as named:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        for url in (None, "", "127.0.0.1", other.url.replace("//", "//me:secret@"), named.url):
            with pytest.raises(recast.InputError):
                recast.ask(data, model="tiny", url=url)
    assert named.bodies and not other.bodies


def test_a_server_without_json_schema_is_asked_in_words(data):
    with serving(lambda body: (400, {}, {}) if "response_format" in body else first_word(body)) as server:
        assert ask(data, server).decided == 12
    assert ["response_format" in body for body in server.bodies] == [True] * 2 + [False] * 13


def test_a_text_that_fits_only_without_the_schema_takes_it_from_no_other(data):
    def answer(body):
        is_too_long = text_in(body) == TEXTS[0] and "response_format" in body
        return (400, {"error": "Too long."}, {}) if is_too_long else first_word(body)

    with serving(answer) as server:
        assert ask(data, server, queue="all").decided == 11
    assert all("response_format" in body for body in server.bodies)


def test_texts_that_the_server_refuses_stop_no_other(data):
    def answer(body):
        return (400, {"error": "Too long."}, {}) if text_in(body) in TEXTS[:11] else first_word(body)

    with serving(answer) as server:
        result = ask(data, server, queue="all")
    assert (result.decided, result.undecided) == (1, {"the request failed": 11})
    assert all("response_format" in body for body in server.bodies) and "Too long." in result.faults[0]


def test_a_budget_stops_the_run(data):
    stages = []
    with serving(first_word) as server:
        result = ask(data, server, budget=600, progress=lambda stage, *_: stages.append(stage))
        assert (result.requests, result.left, len(server.bodies)) == (5, 7, 5)
        server.answer = lambda body: first_word(body) | {"usage": None}
        assert 0 < ask(data, server, budget=600).requests < 5
    assert stages[1].endswith("110 tokens")


def test_a_dry_run_shows_a_request_and_changes_nothing(data):
    before = files_of(data)
    said = cli("ask", data, "--model", "tiny", "--dry-run", "--queue", "all", "-n", 5).output
    assert "PER: A person." in said and "Ann0 slept" in said and "5 record(s) are due" in said
    assert files_of(data) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_loses_no_answer(data, stop):
    released = threading.Event()

    def answer(body):
        if text_in(body) not in TEXTS[:5]:
            released.wait(HANG)
        return first_word(body)

    with serving(answer) as server:
        command = [*RECAST, "ask", data, "--model", "tiny", "--url", server.url, "--queue", "all", "--concurrency", "2"]
        # A shell's background job ignores Ctrl-C, and its children inherit that.
        hear = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear) as process:
            wait_until(lambda: len(server.bodies) == 7, HANG)
            with pytest.raises(recast.InputError, match="another recast is asking"):
                ask(data, server)
            process.send_signal(stop)
            assert stop == signal.SIGKILL or any("waiting for 2 open" in line for line in process.stderr)
            released.set()
            process.communicate()
        assert len(records(data)) == (7 if stop == signal.SIGINT else 5)
        # Nor is an answer lost that had arrived, and was not yet a decision.
        write_jsonl(data / "corrections.jsonl", read_jsonl(data / "corrections.jsonl")[:2])
        assert ask(data, server).requests == (5 if stop == signal.SIGINT else 7)
    assert len(records(data)) == 12


def test_against_transformers_serve(tmp_path):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    data = bare(tmp_path, NAMES, "Ann slept .")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [Path(sys.executable).with_name("transformers"), "serve", model, "--host", "127.0.0.1", "--port", str(port)]

    def listens():
        assert process.poll() is None, "the server has stopped"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*serve, "--device", "cpu", "--dtype", "float32"]) as process:
        try:
            wait_until(listens, HANG)
            url = f"http://127.0.0.1:{port}/v1"
            forecast = recast.ask(data, model=model, dry_run=True)
            result = recast.ask(data, model=model, url=url, settings={"max_tokens": 24, "temperature": 0})
            with pytest.raises(recast.InputError, match="model"):
                recast.ask(data, model="another", url=url)
        finally:
            process.terminate()
    replies = [row["reply"] for row in read_jsonl(data / "asked/replies.jsonl")]
    assert result.decided + sum(result.undecided.values()) == 1 and len(replies) == result.requests
    assert all(reply["content"] and reply["model"].startswith(model) for reply in replies)
    assert replies[0]["tokens_in"] == pytest.approx(forecast.tokens_in, rel=0.2)
    assert len(records(data)) == result.decided


def test_a_recipe_asks_for_what_is_missing_and_merges_a_models_file(tmp_path):
    write(tmp_path / "names.toml", NAMES)
    write(tmp_path / "texts.txt", "\n".join(TEXTS))
    write(tmp_path / "hints.txt", "First words only.")
    with serving(first_word) as server:
        recipe = f"""check_encoder = "random"
        [[datasets]]
        name = "names"
        task = "names.toml"
        sources = ["texts.txt"]
        sample = {{ size = 1, queue = "all" }}
        ask = {{ model = "tiny", url = "{server.url}", size = 8, guidelines = "hints.txt" }}
        """
        run = lambda text: recast.run(write(tmp_path / "recipe.toml", text), tmp_path / "out").ran  # noqa: E731
        assert "ask names" in run(recipe) and run(recipe) == [] and len(server.bodies) == 8
        run(recipe.replace("size = 8", "size = 10") + 'merge = { file = "out/samples/names.jsonl", model = "other" }')
        with pytest.raises(recast.InputError, match="did you mean 'guidelines'"):
            run(recipe.replace("guidelines", "guideline"))
    assert len(server.bodies) == 10 and "First words only." in server.bodies[0]["messages"][0]["content"]
    decisions = recast.Dataset(tmp_path / "out/datasets/names").corrections.decisions.values()
    assert Counter((one.by, one.reviewer) for one in decisions) == {("model", "tiny"): 10, ("model", "other"): 1}
