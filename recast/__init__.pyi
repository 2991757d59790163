# The public names. Type checkers read this file, and so does `import recast`.

from .annotation.examples import Example as Example
from .annotation.records import Record as Record, Rejection as Rejection
from .annotation.sentence import Phrase as Phrase, Role as Role, Sentence as Sentence, Word as Word
from .annotation.targets import Target as Target
from .annotators.whgap.evaluation import evaluate_gap_model as evaluate_gap_model
from .annotators.whgap.models import load_gap_model as load_gap_model, train_gap_model as train_gap_model
from .annotators.whgap.restore import restore_gaps as restore_gaps
from .behaviour.behaving import Behaved as Behaved, behave as behave
from .behaviour.erasers import Eraser as Eraser
from .behaviour.erasure import Erased as Erased, erase as erase
from .behaviour.finetuning import Finetuned as Finetuned, finetune as finetune
from .building.build import build as build
from .building.drafting import draft as draft
from .building.generate import generate as generate
from .building.one_text import annotate as annotate
from .building.schema_checks import SchemaDiff as SchemaDiff, check_schema as check_schema, diff_schemas as diff_schemas
from .building.search import SearchResult as SearchResult, search as search
from .building.validate import Validation as Validation, iter_findings as iter_findings, validate as validate
from .building.writer import BuildResult as BuildResult
from .core.config import Config as Config
from .core.errors import DataError as DataError, InputError as InputError, RecastError as RecastError
from .core.findings import Finding as Finding
from .dataset.folder import Dataset as Dataset
from .dataset.origins import OriginShares as OriginShares, origin_shares as origin_shares
from .dataset.splits import Splitter as Splitter, SplitterOptions as SplitterOptions
from .exchange.exporting import export as export
from .exchange.importing import draft_schema as draft_schema, import_dataset as import_dataset
from .formats.common.corpus import Corpus as Corpus
from .formats.common.format import Format as Format
from .formats.common.input_file import InputFile as InputFile
from .learning.learn import learn as learn
from .learning.results import Learned as Learned
from .models.encoder import Encoded as Encoded, Encoder as Encoder, EncoderOptions as EncoderOptions
from .models.loaded import LoadedModel as LoadedModel
from .parsing.parser import Parser as Parser, ParserOptions as ParserOptions
from .parsing.roles import semantic_roles as semantic_roles
from .parsing.roles.training import train_role_model as train_role_model
from .patterns import Graph as Graph, Pattern as Pattern
from .probes.arrays import PooledFeatures as PooledFeatures, features as features
from .probes.directions import Directions as Directions
from .probes.saved import Probe as Probe, load_probe as load_probe
from .probes.study import Study as Study, probe as probe
from .probes.verdict import Check as Check, check as check
from .publishing.release import Release as Release
from .recipes.run import RunResult as RunResult, run as run
from .reports.html import report as report
from .reviewing.ask import AskResult as AskResult, ask as ask
from .reviewing.merge import merge_corrections as merge_corrections
from .reviewing.samples import Sample as Sample, sample as sample
from .reviewing.server import review as review
from .rewriting.draft import Draft as Draft
from .rewriting.pairs import Pair as Pair
from .schemas.task_schema import TaskSchema as TaskSchema, load_schema as load_schema
from .scoring.compare import Comparison as Comparison, compare as compare
from .scoring.score import Score as Score, score as score
from .storage.cache import cache_sizes as cache_sizes, clear_cache as clear_cache
from .tasks.abilities import (
    Balance as Balance,
    Checks as Checks,
    Drawing as Drawing,
    Generator as Generator,
    Layered as Layered,
    Lookups as Lookups,
    NegativeEdges as NegativeEdges,
    Origins as Origins,
    Revising as Revising,
    Sidecars as Sidecars,
    Spelling as Spelling,
)
from .tasks.documents import Document as Document
from .tasks.generation import GeneratedItems as GeneratedItems
from .tasks.library import copy_task as copy_task
from .tasks.negatives import Negatives as Negatives
from .tasks.options import TaskOptions as TaskOptions
from .tasks.registry import load_task as load_task, task_names as task_names
from .tasks.rewriting import Rewriting as Rewriting
from .tasks.task import Annotator as Annotator, Item as Item, Task as Task, token_targets as token_targets
