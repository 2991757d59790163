"""Driving the pages in real Chromium."""

import re
import threading
from contextlib import contextmanager

from helpers import write_jsonl
from werkzeug.serving import make_server

import recast
from recast.reviewing.edits import Edit
from recast.reviewing.index import Filter
from recast.reviewing.server import create_app
from recast.reviewing.session import Session

# The lowest WCAG contrast of any visible text against what lies behind it.
LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (node) => {
    const own = channels(getComputedStyle(node).backgroundColor);
    return own[3] === 0 ? behind(node.parentElement) : own;
  };
  const written = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const nodes = [...document.body.querySelectorAll("*")].filter((node) => written(node) && node.checkVisibility());
  const pairs = nodes.map((node) => [light(channels(getComputedStyle(node).color)), light(behind(node))]);
  return Math.min(...pairs.map(([a, b]) => Math.max(a / b, b / a)));
}"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


class DirectReviewer(Session):
    """A reviewer without a browser."""

    def __init__(self, path, name="first", doubts=None):
        super().__init__(recast.Dataset(path), name, doubts or {})

    def act(self, number, action, *edits, queue="all", **more):
        self.corrections.refresh()
        self.decide(number, action, queue, [Edit(**edit) for edit in edits], **more)
        return self.view(number)["id"]

    def find(self, queue, chosen=None):
        return self.queues.next_to_decide(queue, chosen or Filter())


def label(start, end, name):
    return {"kind": "label", "spans": [(start, end)], "label": name}


def target(span1, name, span2=None, **info):
    return {"span1": list(span1), "label": name, "info": info} | ({"span2": list(span2)} if span2 else {})


def imported(tmp_path, schema, *rows):
    """A dataset of rows that each have a text, its targets, and perhaps its info. Their ids count from 1."""
    lines = [{"id": str(n), **dict(zip(("text", "targets", "info"), row))} for n, row in enumerate(rows, 1)]
    source = write_jsonl(tmp_path / "given.jsonl", lines)
    return recast.import_dataset(source, tmp_path / "data", schema=schema, split="none", force=True).path


# Playwright's own waiting would look again only after half a second.
UNTIL_IDLE = """() => new Promise((resolve, reject) => {
  const look = () => (document.body.ariaBusy === "false" ? resolve() : setTimeout(look, 10));
  setTimeout(() => reject(new Error("the page stayed busy")), 60_000);
  look();
})"""


class Reviewer:
    """Each action returns what the page says once the server has answered."""

    def __init__(self, page, address):
        self.page, self.address = page, address

    def settled(self):
        self.page.evaluate(UNTIL_IDLE)
        return self.page.inner_text("#status")

    def open(self, query=""):
        self.page.goto(f"{self.address}?{query}")
        self.settled()
        return self

    def press(self, keys):
        self.settled()  # A record that has only just appeared takes no key.
        for key in keys.split():
            self.page.keyboard.press(key)
            said = self.settled()
        return said

    def click(self, selector, **options):
        self.settled()
        self.page.locator(selector).first.click(**options)
        return self.settled()

    def do(self, action):
        return self.click(f"[data-do={action}]")

    def word(self, index):
        return self.page.locator(f"#record [data-token='{index}']")

    def drag(self, first, last):
        self.word(first).drag_to(self.word(last))
        return self.settled()

    def pull(self, start, end):
        self.page.locator(start).first.drag_to(self.page.locator(end).first)
        return self.settled()

    @property
    def about(self):
        return self.page.inner_text("#about")

    @property
    def record_id(self):
        return re.match(r"Record (\S+)", self.about)[1]


class Server:
    """The review server in a thread. It can stop and start again on the same port."""

    def __init__(self, path, name, **options):
        self.port, self._opened = 0, lambda: Session(recast.Dataset(path), name, {}, **options)
        self.start()

    def start(self):
        self.session = self._opened()
        self._server = make_server("127.0.0.1", self.port, create_app(self.session), threaded=True)
        self.port = self._server.port
        threading.Thread(target=self._server.serve_forever, args=(0.02,)).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        self.session.close()

    def restart(self, meanwhile):
        self.stop()
        meanwhile()
        self.start()


@contextmanager
def reviewing(page, path, query="queue=all", name="tester", **options):
    server = Server(path, name, **options)
    try:
        reviewer = Reviewer(page, f"http://127.0.0.1:{server.port}/")
        reviewer.restart, reviewer.session = server.restart, server.session
        yield reviewer.open(query)
    finally:
        page.goto("about:blank")
        server.stop()
