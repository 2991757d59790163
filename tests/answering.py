"""Stand-ins for a language model: answers, and the file of a batch service."""

import json

from helpers import read_jsonl, write_jsonl

import recast
from recast.asking.answers import answer_of
from recast.asking.question import question_of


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
    """Have a model answer a batch. `label` gives its version of a record, or else its completion."""
    folder = data.parent
    drawn = recast.sample(data, folder / "requests.jsonl", to="openai-batch", model=model, force=True, **options)
    question = question_of(recast.Dataset(data))
    by_text = {record.text: record for record in drawn.records}

    def answer(body):
        said = label(by_text[text_in(body)])
        return completion(answer_of(question, said), model=model) if isinstance(said, recast.Record) else said

    return recast.merge_corrections(data, batch_answers(drawn.path, folder / "answers.jsonl", answer))
