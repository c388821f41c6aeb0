"""Make a model folder from the trained networks and the training students' answers."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from okt_core.logs.schema import content_hash
from okt_core.logs.settings import SplitSettings
from okt_core.predictor.classroom import number_classmates, stored_answers
from okt_core.predictor.consensus import Consensus
from okt_core.predictor.fitting import fit_forecasters
from okt_core.predictor.folder import FORECASTERS, Manifest, write_folder
from okt_core.predictor.forecaster import save_forecasters
from okt_core.predictor.model import Predictor
from okt_core.predictor.settings import PredictorSettings
from okt_core.predictor.tuning import tune
from okt_core.settings import Language


def build_model(
    folder: Path,
    sequences: pl.DataFrame,
    problems: pl.DataFrame,
    networks: Iterable[Path],
    language: Language,
    split: SplitSettings,
    settings: PredictorSettings,
    seed: int,
) -> Predictor:
    training, validation = number_classmates(sequences.filter(split="train")), sequences.filter(split="validation")
    manifest = Manifest(language, seed, settings, split, salt=content_hash("".join(training["code_hash"])))
    members = {*training["student_id"], *validation["student_id"]}
    write_folder(folder, manifest, stored_answers(training, language, settings.pool_size), problems, members, networks)

    predictor = Predictor(folder)
    if settings.method == "consensus":
        method = Consensus(predictor.classroom, fit_forecasters(predictor.classroom, training, seed), settings.samples)
        tune(method, predictor.request(validation, problems, validation["split"].is_not_null()), settings.top)
        save_forecasters(method.forecasters, folder / FORECASTERS)
    return predictor
