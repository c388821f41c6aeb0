"""Fit, load and evaluate a model with no workspace. These call the functions that the stages call."""

import shutil
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from okt_core import layout
from okt_core.errors import OktError
from okt_core.logs.preparation import parse_submissions, split_sequences
from okt_core.logs.roster import ROSTER, grow_roster, read_assigned
from okt_core.logs.schema import Log
from okt_core.params import Params, check_params, merge, read_preset
from okt_core.predictor.model import Predictor
from okt_core.settings import Language
lazy from okt_core.encoders.pretraining import pretrain_code_encoder
lazy from okt_core.encoders.prompts import PromptEncoder
lazy from okt_core.encoders.vectors import embed_training_rows
lazy from okt_core.evaluation.cohort import evaluate_cohort
lazy from okt_core.generator.joint import save_joint, train_on_course
lazy from okt_core.generator.pretraining import pretrain_generator
lazy from okt_core.predictor.building import build_model
lazy from okt_core.syntax.inference import infer_language
lazy from okt_core.tracers.pretraining import pretrain_on_course


def fit(
    log: Log, language: Language | None = None, preset: str = "default", settings: Mapping[str, Any] | None = None
) -> Predictor:
    """Train on a log. `settings` are as in params.yaml, dotted or nested. Without a `language`, the code decides."""
    if not isinstance(log, Log):
        raise OktError(f"`fit` takes a log, not a {type(log).__name__}. Read it first, with `read_log`.")
    document: dict[str, Any] = {}
    for values in read_preset(preset), settings or {}:
        merge(document, values)
    document["language"] = language or document.get("language") or infer_language(log.submissions)
    params = check_params(document, "settings")
    with ExitStack() as cleanup:
        folder = Path(mkdtemp(prefix="okt-model-"))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        model = _train(log, params, folder)
        weakref.finalize(model, cleanup.pop_all().close)  # the model reads its networks from there as it needs them
    return model


def load(folder: str | Path, tracer: str | None = None) -> Predictor:
    """Open a model folder. If it was trained with a tracer of your own, name that `module:Class`."""
    return Predictor.load(folder, tracer=tracer)


def evaluate(model: Predictor | str | Path, log: Log, out: str | Path | None = None) -> dict[str, Any]:
    """Score a model beside the baselines, on the log's students that it did not train on. `out` keeps the tables."""
    with TemporaryDirectory() as scratch:
        return evaluate_cohort(model if isinstance(model, Predictor) else load(model), log, Path(out or scratch))


def _train(log: Log, params: Params, folder: Path) -> Predictor:
    problems, language, seed, students = log.problems, params.language, params.seed, log.submissions["student_id"]
    roster = grow_roster(ROSTER.to_frame(), students, read_assigned(params.log, students.unique()), params.split)
    trees, _ = parse_submissions(log.submissions, language, params.parsing)
    sequences = split_sequences(log.submissions, trees, roster, params.split)

    code, *_ = pretrain_code_encoder(trees, sequences, language, params.parsing, params.code_encoder, seed)
    text = PromptEncoder.create(params.prompt_encoder)
    vectors = embed_training_rows(sequences, trees, problems, code, text)
    knowledge, *_ = pretrain_on_course(sequences, problems, vectors, params.tracer, seed)
    generator, *_ = pretrain_generator(sequences, problems, language, params.generator, seed)
    history = train_on_course(knowledge, generator, sequences, problems, vectors, params.generator, params.joint, seed)

    code.save(folder / layout.CODE_ENCODER.name)
    text.save(folder / layout.PROMPT_ENCODER.name)
    save_joint(knowledge, generator, history, folder / layout.JOINT.name)
    return build_model(folder, sequences, log, [], language, params.split, params.predictor, seed, params.tracer.name)
