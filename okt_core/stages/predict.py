"""Predict every student's next submission, from the live log."""

from okt_core import layout
from okt_core.files import write_table
from okt_core.logs.schema import Log
from okt_core.predictor.model import Predictor


def run() -> dict[str, float]:
    forecasts = Predictor(layout.MODEL, layout.VECTOR_CACHE).predict_next(Log.load(layout.LIVE))
    write_table(forecasts, layout.NEXT)
    return {"students": len(forecasts)}
