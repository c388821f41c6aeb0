"""Make a model folder from the trained networks and the training students' answers."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from okt_core.logs.schema import Log
from okt_core.logs.settings import SplitSettings
from okt_core.predictor import classmates
from okt_core.predictor.fitted import Fitted
from okt_core.predictor.folder import FITTED, Manifest, copy_networks, write_tables
from okt_core.predictor.model import Predictor
from okt_core.predictor.settings import PredictorSettings
from okt_core.predictor.tuning import tune
from okt_core.settings import Language
from okt_core.syntax.lexer import strip_comments


def build_model(
    folder: Path,
    sequences: pl.DataFrame,
    log: Log,
    networks: Iterable[Path],
    language: Language,
    split: SplitSettings,
    settings: PredictorSettings,
    seed: int,
    tracer: str,
) -> Predictor:
    members = classmates.number(sequences.filter(pl.col("split").is_in(["train", "validation"])))
    training = members.filter(split="train")
    whole = log.submissions.join(training, on="student_id", how="semi", maintain_order="left")
    if split.by == "time":  # what came later is for testing
        whole = whole.filter(pl.col("time") <= training["time"].max())
    answers = classmates.as_answers(training, settings.pool_size, whole)
    answers = answers.with_columns(
        code=pl.Series([strip_comments(code, language) for code in answers["code"]], dtype=pl.String)
    )
    Manifest(language, seed, settings, split).save(folder)
    write_tables(folder, answers, log.problems, classmates.fingerprints(members, "classmate"))
    copy_networks(networks, folder)

    predictor, retrieves = Predictor(folder, tracer=tracer), settings.method != "greedy"
    predictor.fitted = Fitted.fit(predictor.index, seed, rankers=retrieves)
    if retrieves:
        validation = sequences.filter(split="validation")
        request = predictor.request(validation, log.problems, validation["split"].is_not_null())
        predictor.fitted = tune(predictor.fitted, request)
    predictor.fitted.save(folder / FITTED)
    return predictor
