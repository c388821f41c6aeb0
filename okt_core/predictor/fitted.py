"""The rankers and regressions. They are a cache: the stored answers are enough to fit them again."""

from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save

from okt_core.files import read_json, write_json
from okt_core.logs.schema import SUBMISSIONS
from okt_core.predictor.classmates import as_answers
from okt_core.predictor.outcomes.neighbours import failure_features, neighbour_features
from okt_core.predictor.outcomes.record import record_features
from okt_core.predictor.replay import replays
from okt_core.predictor.retrieval.features import answer_features, term_features
from okt_core.predictor.retrieval.index import Index
from okt_core.predictor.retrieval.situations import situations
from okt_core.predictor.scorers import Scorer, Scorers
lazy from okt_core.predictor.outcomes.fitting import fit_outcomes
lazy from okt_core.predictor.retrieval.fitting import fit_rankers

CONFIG, WEIGHTS = "config.json", "weights.safetensors"
GENERATOR_SHARE = 0.15  # on first attempts. One class has too few validation students to choose it by.


@dataclass(frozen=True)
class Tuning:
    """How much the networks count, and how sure the candidates are, for one kind of submission."""

    generator_share: float = 0  # of what is expected, for the generator's samples
    tracer_share: float = 0.3  # of the log-odds of success, for the tracer's
    temperature: float = 0.1  # turns the candidates' scores into probabilities


@dataclass(frozen=True)
class Fitted:
    scorers: Scorers
    tuning: dict[str, Tuning] = field(default_factory=lambda: {"first": Tuning(GENERATOR_SHARE), "edit": Tuning()})

    @classmethod
    def fit(cls, index: Index, seed: int, rankers: bool) -> Self:
        examples = replays(index, seed)
        return cls(fit_outcomes(examples) | (fit_rankers(examples, seed) if rankers else {}))

    def save(self, folder: Path) -> None:
        inputs = {name: scorer.inputs for name, scorer in self.scorers.items()}
        tuning = {kind: asdict(each) for kind, each in self.tuning.items()}
        write_json({"tuning": tuning, "features": feature_names(), "inputs": inputs}, folder / CONFIG)
        arrays = {f"{name}/{key}": x for name, scorer in self.scorers.items() for key, x in scorer.weights.items()}
        (folder / WEIGHTS).write_bytes(save(arrays))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """With no scorers, if they were fitted on other features than this release has."""
        config, arrays = read_json(folder / CONFIG), load_file(folder / WEIGHTS)
        scorers = {name: Scorer(inputs, {}) for name, inputs in config["inputs"].items()}
        for path, array in arrays.items():
            name, key = path.split("/")
            scorers[name].weights[key] = array
        tuning = {kind: Tuning(**each) for kind, each in config["tuning"].items()}
        return cls(scorers if config["features"] == feature_names() else {}, tuning)


@cache
def feature_names() -> list[str]:
    """This release's, found by computing them for two attempts in a class of two."""
    rows = pl.DataFrame({"classmate": [0, 0, 1], "step": [0, 1, 0], "attempt": [1, 2, 1]}).with_columns(
        cohort=pl.lit(""), problem_id=pl.lit(""), code=pl.lit("x"), score=0.0, correct=False, parsed=True
    )
    rows = pl.concat([SUBMISSIONS.to_frame(), rows.with_columns(student_id="classmate")], how="diagonal_relaxed")
    index = Index(as_answers(rows, pool_size=2), "python")
    first, edit = situations(index, index.answers, np.arange(2))
    groups = {
        "answers": answer_features(first) | answer_features(edit),
        "terms": term_features(first, np.ones(len(rows)))[1] | term_features(edit, np.ones(len(rows)))[1],
        "neighbours": neighbour_features(edit),
        "tests": failure_features(edit),
        "record": record_features(index.answers, index.answers, index.answers).columns,
    }
    return [f"{group}.{name}" for group, names in groups.items() for name in names]
