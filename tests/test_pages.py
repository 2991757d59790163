"""The review page and the report, in real Chromium."""

import re
import subprocess
from contextlib import contextmanager

from helpers import FIXTURES, RECAST, SOURCES, read_jsonl, records, write

import recast


@contextmanager
def reviewing(page, path):
    server = subprocess.Popen(
        [*RECAST, "review", path, "--no-probe", "--reviewer", "tester"], stdout=subprocess.PIPE, text=True
    )
    try:
        page.goto(re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0])
        page.wait_for_selector("#targets tr")
        yield re.match(r"Record (\S+)", page.inner_text("#about"))[1]
    finally:
        server.kill()
        server.communicate()


def press(page, keys, status):
    page.evaluate("document.getElementById('status').textContent = ''")
    for key in keys.split():
        page.keyboard.press(key)
    page.wait_for_selector(f"#status:has-text('{status}')")


def exported_after_rebuild(task, path, record_id):
    recast.build(task, FIXTURES / SOURCES[task], path, seed=9, force=True)
    folder = recast.export(path, path.with_name(f"{task}-jiant"), to="jiant")
    (row,) = [row for file in folder.glob("data/*") for row in read_jsonl(file) if row["id"] == record_id]
    assert row["info"]["reviewed"]["reviewer"] == "tester"
    return row


def test_a_vertex_correction_survives_a_kill_and_a_rebuild(page, copy_of):
    path = copy_of("contrasig")
    with reviewing(page, path) as record_id:
        press(page, "2", "label-side")
        press(page, "Shift+ArrowRight 1", "Saved.")
        press(page, "Enter", "Saved: accepted")
        press(page, "x", "Saved: rejected")
        press(page, "u", "Saved: undone")
    row = exported_after_rebuild("contrasig", path, record_id)
    assert [(t["label"], t["info"]["rule"]) for t in row["targets"][:2]] == [("contra-sig1", "reviewer")] * 2
    assert "reviewer" not in recast.Dataset(path).manifest["counts"]["rejections"]


def test_an_edge_correction_survives_a_kill_and_a_rebuild(page, copy_of):
    path = copy_of("sa-ap")
    with reviewing(page, path) as record_id:
        moved, _ = next(record for record in records(path) if record.id == record_id).targets
        press(page, "} 2", "Saved.")
        page.wait_for_selector("#targets tr.chosen:has-text('unaligned')")
        press(page, "ArrowDown d", "Saved.")
        page.click("#record [data-token='1']")
        press(page, "e ArrowRight 1", "Saved.")
    targets = [
        (t["span1"], t["span2"], t["label"]) for t in exported_after_rebuild("sa-ap", path, record_id)["targets"]
    ]
    assert targets == [
        ([1, 2], [2, 3], "aligned"),
        (list(moved.span1), [moved.span2[0], moved.span2[1] + 1], "unaligned"),
    ]


def test_corpus_text_stays_text_on_both_pages(page, tmp_path):
    markup = "</script><img/src=x/onerror=alert(1)>'"
    source = write(tmp_path / "a.txt", f"No dog saw {markup}\n")
    path = recast.build("monotonicity", source, tmp_path / "out", split="none", pretokenized=True).path
    with reviewing(page, path):
        assert markup in page.inner_text("#record") and not page.locator("img").count()
    page.goto(recast.report(path, tmp_path / "report.html", title=markup).as_uri())
    assert markup in page.inner_text(".drawing") and not page.locator("img").count()


def test_the_report_draws_everything_from_one_file(page, copy_of, tmp_path):
    paths, requests = [copy_of("whgap"), copy_of("monotonicity")], []
    recast.probe(paths[1], heads="linear", layers="0,3", baselines="random", seeds=1, max_records=150)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(recast.report(paths, tmp_path / "report.html").as_uri())
    assert len(requests) == 1
    text = page.inner_text("main")
    assert all(part in text for part in ("↓", "GAP-", "most confident errors", "Information gain", "not checked"))
    assert page.locator("polyline").count() == page.locator("table.heat").count() == 1
    assert (tmp_path / "report-tables/accuracy.tex").read_text().count(r"\\") == 6  # A header, 3 lookups, 2 probes.
    assert (
        (tmp_path / "report-tables/accuracy.csv")
        .read_text(encoding="utf-8-sig")
        .startswith("encoder,head,monotonicity")
    )
