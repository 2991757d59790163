"""A wrong type is an InputError that names the argument, in every public function."""

import inspect
import pickle

import numpy as np
import pytest

import recast

CALLS = [name for name in recast.__all__ if inspect.isfunction(getattr(recast, name))]
ROWS = [{"text": "Dogs bark."}]


class Wrong:
    pass


def sound_arguments(name, dataset):
    """Values of the right types for the arguments that have no default."""
    by_name = {"task": "pos", "sources": ROWS, "request": "pattern { X [] }", "count": 1, "marked": {}}
    by_name |= {"dataset": dataset, "sentence": recast.Sentence([])}
    parameters = inspect.signature(getattr(recast, name)).parameters.values()
    needed = [one.name for one in parameters if one.default is one.empty and one.kind != one.VAR_KEYWORD]
    return {argument: by_name.get(argument, "some-name") for argument in needed}


@pytest.mark.parametrize("name", CALLS)
def test_each_argument_and_option_refuses_a_wrong_type(name, built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(recast, name)
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind == parameter.VAR_KEYWORD:
            continue
        with pytest.raises(recast.InputError):
            function(**sound_arguments(name, built("sa-ap")) | {parameter.name: Wrong()})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recast.annotate("pos", ["Dogs bark.", "Cats purr."]), "as `text`, not a list of str"),
        (lambda: recast.build("pos", ["Dogs bark.", "Cats purr."], "out"), r"\[\{'text': text\} for text in"),
        (lambda: recast.build("pos", "狗" * 300, "out"), "give texts as rows"),
        (lambda: recast.build("pos", "my corpus.csv", "out"), "no such file or folder$"),
        (lambda: recast.validate(["a", 1]), "or a list of those as `dataset`, not a list of str and int"),
        (lambda: recast.build("pos", ROWS, 7), "build takes a str or a path as `out`, not an int"),
        (lambda: recast.build("pos", ROWS, "out", holdout=7), "holdout: takes no int"),
        (lambda: recast.Pattern(None), "Pattern takes a str as `request`, not None"),
        (lambda: recast.Dataset(ROWS), "Dataset takes a str or a path as `path`, not a list of dict"),
    ],
)
def test_the_message_says_what_to_give(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(recast.InputError, match=message):
        call()


def test_what_does_as_well_is_taken(built):
    assert len(recast.token_targets(np.int64(2), {0: ["a", "rule"]}, otherwise="b")) == 2
    assert recast.validate((path for path in [built("sa-ap")]), encoding=None).ok
    assert pickle.loads(pickle.dumps(recast.validate)) is recast.validate
