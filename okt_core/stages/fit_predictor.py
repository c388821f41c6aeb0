"""Fit the predictor, and gather all that prediction needs in one folder."""

import polars as pl

from okt_core import layout
from okt_core.files import atomic_write
from okt_core.logs.schema import Log
from okt_core.logs.settings import SplitSettings
from okt_core.predictor.building import build_model
from okt_core.predictor.settings import PredictorSettings
from okt_core.settings import Language
from okt_core.tracers.settings import TracerSettings


def run(
    seed: int, language: Language, split: SplitSettings, tracer: TracerSettings, predictor: PredictorSettings
) -> dict[str, float]:
    sequences, log = pl.read_parquet(layout.SEQUENCES), Log.load(layout.SNAPSHOT)
    networks = layout.CODE_ENCODER, layout.PROMPT_ENCODER, layout.JOINT
    with atomic_write(layout.MODEL) as draft:
        model = build_model(draft, sequences, log, networks, language, split, predictor, seed, tracer.name)
    return {"stored_answers": len(model.answers)}
