"""`samples.json`, in which a dataset remembers what it handed out, because other tools do not keep a record's info."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import ValidationError

from recast.core.config import Results
from recast.core.errors import InputError, describe, require_version
from recast.core.json_rows import Json
from recast.decisions.decision import Sight
from recast.storage.files import write_json
from recast.storage.reading import read_settings

SAMPLES_FILE = "samples.json"
SAMPLES_VERSION = 2


class HandedOut(Sight):
    """One record that went out.

    Attributes:
        name: tells this outing from the record's others. Its line in the sample has it too.
        revision: the ids of the decisions that had been made on it, and that its reviewer could know of.
        model: the language model that its request names, if it went out as one.
    """

    name: str = ""
    revision: tuple[str, ...] = ()
    model: str = ""


class _Stored(Results):
    format_version: int = SAMPLES_VERSION
    records: list[HandedOut] = []


class Ledger:
    """The ledger in a dataset's folder. `upgrade` gives its stored form in the present format."""

    def __init__(self, folder: Path, upgrade: Callable[[Json], Json]) -> None:
        self._file = folder / SAMPLES_FILE
        self._upgrade = upgrade

    def read(self) -> list[HandedOut]:
        """All that has been handed out, the latest last."""
        if not self._file.exists():
            return []
        stored = read_settings(self._file)
        require_version(stored.get("format_version"), tuple(range(1, SAMPLES_VERSION + 1)), self._file)
        advice = "restore it, or delete it and draw the sample again"
        try:
            return _Stored.model_validate(self._upgrade(stored)).records
        except ValidationError as error:
            raise InputError(f"{self._file}: {describe(error)}; {advice}") from error
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{self._file}: is damaged; {advice}") from error

    def samples(self) -> list[HandedOut]:
        """The records that went out as records, and not as requests to a language model."""
        return [one for one in self.read() if not one.asked]

    def add(self, new: Sequence[HandedOut]) -> None:
        """Note these records, in place of any earlier outing of theirs that was just the same."""
        again = {(one.key, one.name) for one in new}
        earlier = [one for one in self.read() if (one.key, one.name) not in again]
        write_json(self._file, _Stored(records=[*earlier, *new]).to_json())
