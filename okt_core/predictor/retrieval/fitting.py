"""Fit the rankers by replaying the stored histories, each with its student's own answers masked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from okt_core.predictor.replay import Replay
from okt_core.predictor.retrieval.features import answer_features, term_features
from okt_core.predictor.retrieval.programs import Program, locate, read_program
from okt_core.predictor.retrieval.rankers import weigh
from okt_core.predictor.retrieval.situations import Situation, situations
from okt_core.predictor.scorers import Scorers, table
from okt_core.training.progress import progress_bar
lazy from okt_core.predictor.learning import Choices, fit_classifier, fit_weigher

ROWS = 4_000  # of each kind, from the whole index; a thinned one adds its share of this
TERMS_A_ROW = 100
ROWS_A_BATCH = 16


def fit_rankers(replays: list[Replay], seed: int) -> Scorers:
    # Two passes, because the second needs the weights, and keeping every situation in between would take gigabytes.
    scorers, rng = {}, np.random.default_rng(seed)
    for kind, (inputs, batches) in _choices(_cases(replays, "weighing answers")).items():
        scorers[f"{kind}.answers"] = fit_weigher(inputs, batches, seed, f"{kind} answers")

    names, examples = {}, defaultdict(list)
    for situation, submitted in _cases(replays, "following terms"):
        terms, features = term_features(situation, weigh(scorers, situation))
        asked = rng.permutation(len(terms))[:TERMS_A_ROW]
        names[situation.kind] = list(features)
        examples[situation.kind].append((table(features.values())[asked], locate(submitted.terms, terms[asked])[1]))
    for kind, inputs in names.items():
        values, labels = map(np.concatenate, zip(*examples.pop(kind), strict=True))
        if len(labels):
            scorers[f"{kind}.terms"] = fit_classifier(inputs, values, labels, seed, f"{kind} terms")
    return scorers


def _cases(replays: list[Replay], name: str) -> Iterator[tuple[Situation, Program]]:
    wanted = [replay.sample(ROWS) for replay in replays]
    with progress_bar(name, sum(map(len, wanted)), unit="submission") as bar:
        for replay, at in zip(replays, wanted, strict=True):
            for situation in situations(replay.index, replay.rows, at):
                if situation.others.any():
                    yield situation, read_program(situation.row["code"], replay.index.language)
                bar.update()


def _choices(cases: Iterable[tuple[Situation, Program]]) -> dict[str, tuple[list[str], list[Choices]]]:
    gathered, choices = defaultdict(list), {}
    for situation, submitted in cases:
        features, pool = answer_features(situation), situation.pool
        choices[situation.kind] = list(features), list[Choices]()
        gathered[situation.kind, pool].append((table(features.values()), situation.others, pool.similarity(submitted)))

    for kind, pool in list(gathered):
        rows = gathered.pop((kind, pool))
        count = -(-len(rows) // ROWS_A_BATCH)
        for start in range(count):  # strided, so that one student's attempts fall in different batches
            values, allowed, similarity = map(np.stack, zip(*rows[start::count], strict=True))
            choices[kind][1].append(Choices(values, allowed, similarity, pool.kernel))
    return choices
