"""Stand-ins for a language model: answers, the file of a batch service, and a server."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from helpers import read_jsonl, write, write_jsonl

import recast
from recast.asking.answers import answer_of
from recast.asking.question import question_of

NAMES = """name = "names"
kind = "vertex"
labels = { PER = "A person.", LOC = "A place." }
constraints = { nesting = false }
"""


def bare(tmp_path, schema, *texts):
    """A dataset that waits for labels, from a task's name or a schema's text. A pair has || between its sides."""
    schema = recast.load_task(schema).schema.to_toml() if schema in recast.task_names() else schema
    rows = [dict(zip(("premise", "hypothesis") if " || " in text else ("text",), text.split(" || "))) for text in texts]
    file = write(tmp_path / "schema.toml", schema)
    return recast.build(file, rows, tmp_path / "data", split="none", pretokenized=True, force=True).path


def completion(content, *, model="tiny", finish="stop", **message):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    return {"model": model, "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def quoted(quote, before="", **more):
    return {"quote": quote, "before": before, **more}


def listing(*targets):
    """An answer, from a label and the quotes of each target."""
    return {"targets": [{"label": label, **dict(zip(("span1", "span2"), spans))} for label, *spans in targets]}


def text_in(body):
    """The record's text, which ends the last message."""
    heading, _, text = body["messages"][-1]["content"].rpartition(":\n")
    assert heading.endswith(("Text", "hypothesis"))
    return text.replace("\n", " ")


def batch_answers(requests, out, answer):
    """The output file of a batch service. `answer` gives a completion for a request's body."""
    lines = [
        {"custom_id": row["custom_id"], "response": {"status_code": 200, "body": answer(row["body"])}, "error": None}
        for row in read_jsonl(requests)
    ]
    return write_jsonl(out, lines[::-1])  # Services keep no order.


def answer_in_batch(data, label, model="tiny", **options):
    """Have a model answer a batch. `label` gives its version of a record, or else its completion.

    Returns what the merge says, and the records that were `asked` about.
    """
    folder = data.parent
    drawn = recast.sample(data, folder / "requests.jsonl", to="openai-batch", model=model, force=True, **options)
    question = question_of(recast.Dataset(data))
    by_text = {record.text: record for record in drawn.records}

    def answer(body):
        said = label(by_text[text_in(body)])
        return completion(answer_of(question, said), model=model) if isinstance(said, recast.Record) else said

    merged = recast.merge_corrections(data, batch_answers(drawn.path, folder / "answers.jsonl", answer))
    return merged | {"asked": drawn.records}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.keys.add(self.headers["Authorization"])
        said = self.server.answer(body)
        status, content, headers = said if isinstance(said, tuple) else (200, said, {})
        data = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


@contextmanager
def serving(answer):
    """A server on loopback. From a request's body, `answer` gives a completion, or a status, a body and headers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.bodies, server.keys = answer, [], set()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.handle_error = lambda *_: None  # A client that was killed leaves a broken pipe.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
