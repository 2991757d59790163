"""The CPU time that `ask` adds to a record, and how soon a dataset with 100,000 answers opens.

The server is a stand-in in another process, which calls each capitalised word a name.
"""

import json
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

import openai
from common import corpora

import recast
from recast.decisions.decision import Decision
from recast.reviewing.index import Filter
from recast.reviewing.session import Session

ASKED = 1_000
SCHEMA = 'name = "names"\nkind = "vertex"\nlabels = ["name"]\n'


class StandIn(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        words = body["messages"][-1]["content"].rpartition("\n")[2].split()
        spans = [{"quote": word, "before": " ".join(words[:n])} for n, word in enumerate(words) if word.istitle()]
        content = json.dumps({"targets": [{"label": "name", "span1": span} for span in spans]})
        data = json.dumps({"choices": [{"finish_reason": "stop", "message": {"content": content}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


@contextmanager
def serving() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            process.terminate()


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def built(folder: Path, name: str, texts: list[str]) -> Path:
    (folder / "names.toml").write_text(SCHEMA)
    rows = [{"text": text} for text in texts]
    return recast.build(folder / "names.toml", rows, folder / name, split="none", pretokenized=True, jobs=1).path


def each_record(data: Path, url: str) -> None:
    request = recast.ask(data, model="stand-in", dry_run=True).request
    client = openai.OpenAI(base_url=url, api_key="none")
    bare = cpu_seconds(lambda: [client.post("/chat/completions", body=request, cast_to=object) for _ in range(ASKED)])
    whole = cpu_seconds(lambda: print(recast.ask(data, model="stand-in", url=url).summary()))
    print(f"a record: {1000 * whole / ASKED:.1f} ms; a bare request of the library: {1000 * bare / ASKED:.1f} ms")


def opening(data: Path, when: str) -> None:
    start = time.process_time()
    with closing(Session(recast.Dataset(data), "benchmark", {})) as session:
        session.overview()
        session.listing("random", Filter())
        print(f"{when}: the review page starts in {time.process_time() - start:.1f} s")
        seconds = cpu_seconds(lambda: (session.overview(), session.view(7)))
        print(f"a record and its overview take {1000 * seconds:.0f} ms")
        print(f"the disputed queue takes {cpu_seconds(lambda: session.queues['disputed']):.1f} s", flush=True)


def answer_all(small: Path, large: Path) -> None:
    """Each record of the large dataset gets the answer that its text got in the small one."""
    answers = {one.text: one for one in recast.Dataset(small).corrections.decisions.values()}
    lines = []
    for stored in recast.Dataset(large).stored():
        record = stored.automatic
        own = {"id": record.key, "key": record.key, "record_id": record.id}
        lines.append(Decision.to_line(answers[record.text].model_copy(update=own)))
    (large / "corrections.jsonl").write_text("".join(lines), "utf-8")


def main(folder: Path, size: int) -> None:
    rows = map(json.loads, (corpora() / "ewt/roles.jsonl").read_text("utf-8").splitlines())
    texts = list(dict.fromkeys(" ".join(row["words"]) for row in rows))[:ASKED]
    small = built(folder, "small", texts)
    with serving() as url:
        each_record(small, url)
    large = built(folder, "large", list(islice(cycle(texts), size)))
    opening(large, f"{size:,} records and no answer")
    answer_all(small, large)
    print(f"the log opens in {cpu_seconds(lambda: recast.Dataset(large).corrections):.1f} s")
    opening(large, f"{size:,} answers")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100_000)
