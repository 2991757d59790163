"""What every step of a run is given: the recipe, the places of things, and what is already done."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from recast.core.config import Config
from recast.core.json_rows import Json
from recast.core.progress import Progress
from recast.dataset.folder import Dataset
from recast.dataset.saved_results import R, load_results
from recast.recipes.recipe import Recipe
from recast.recipes.state import State

OnStep = Callable[[str, str], None]
NOT_FILES = ("hf:", "nltk:")  # the prefixes of sources that a library fetches
# These name something built in, even where a file of that name lies beside the recipe.
_BUILT_IN = ("spacy", "random", "stanza", "learned", "rules")


@dataclass
class Run:
    """One run of a recipe.

    Attributes:
        folder: where the recipe file is.
        data: where its sources are.
        jobs, device: the options that belong to the machine, and not to the recipe.
        ran: the names of the steps that had work to do.
        identities: of the saved results that are this recipe's, which its report shows.
    """

    recipe: Recipe
    folder: Path
    data: Path
    out: Path
    state: State
    jobs: int | None
    device: Json
    force: bool
    progress: Progress
    on_step: OnStep | None
    ran: list[str] = field(default_factory=list)
    identities: set[str] = field(default_factory=set)

    @property
    def dataset_paths(self) -> dict[str, Path]:
        """The folder of each of the recipe's datasets."""
        return {step.name: self.out / "datasets" / step.name for step in self.recipe.datasets}

    @property
    def model_paths(self) -> dict[str, Path]:
        """The folder of each model that the recipe fine-tunes."""
        return {step.name: self.out / "models" / step.name for step in self.recipe.finetune}

    @property
    def annotator_paths(self) -> dict[str, Path]:
        """The file of each annotator that the recipe learns, by the name that a later task gives it."""
        names = [f"{step.name}.safetensors" for step in self.recipe.datasets if step.learn]
        return {name: self.out / "models" / name for name in names}

    def locate(self, sources: Iterable[str]) -> list[str]:
        """Each source, within the folder of data."""
        return [source if source.startswith(NOT_FILES) else str(self.data / source) for source in sources]

    def locate_items(self, sources: Iterable[str]) -> list[str]:
        """The same for test items, where the name of a generated dataset stands for its folder."""
        return [
            str(self.dataset_paths[source]) if source in self.recipe.generated else self.locate([source])[0]
            for source in sources
        ]

    def find(self, value: Any, made: Mapping[str, Path]) -> Any:
        """What a name stands for: something `made` by the recipe, or a file beside the recipe or among its data.

        Any other name is left as it is. A prefix, as in `glove:vectors.txt`, stays.
        """
        if isinstance(value, list):
            return [self.find(item, made) for item in value]
        if not isinstance(value, str):
            return value
        name = re.sub(r"^\w\w+:", "", value)
        files = (root / name for root in (self.folder, self.data) if (root / name).exists())
        found = made.get(name) or next(files, None)
        return f"{value.removesuffix(name)}{found}" if found and name not in _BUILT_IN else value

    def resolved(self, options: Json, *configs: type[Config]) -> Json:
        """The options, with `find` applied to those that the configs declare to be paths."""
        paths = {name for config in configs for name in config.model_fields if config.usage(name).path}
        resolved = dict(options)
        for name in paths & options.keys():
            resolved[name] = self.find(options[name], self.dataset_paths if name == "test" else self.model_paths)
        return resolved

    def saved(self, dataset: Dataset, kind: str, shape: type[R], *identities: str) -> R | None:
        """The result that the dataset keeps under one of the identities, which now count as this recipe's."""
        self.identities.update(identities)
        results = load_results(dataset, kind, shape)
        return next((results[identity] for identity in identities if identity in results), None)

    def tell(self, step: str, summary: str) -> None:
        """Pass on what a step found."""
        if self.on_step:
            self.on_step(step, summary)

    @contextmanager
    def step(self, name: str) -> Iterator[Callable[[str], None]]:
        """Do a step's work inside this. It yields the function to which the step tells its result."""
        self.progress(name, 0, None)
        yield partial(self.tell, name)
        self.ran.append(name)
