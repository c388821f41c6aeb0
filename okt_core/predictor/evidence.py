"""The numbers from which a pool's answers are weighted, and from which the next program's features are foreseen."""

import numpy as np

from okt_core.predictor.pool import RARE
from okt_core.predictor.programs import KINDS, SHARES, closeness, kinds_of, locate
from okt_core.predictor.student import Attempt, Exercise, Situation, background, noted


def table(rows: int, *columns: np.ndarray | float) -> np.ndarray:
    """Side by side: matrices, vectors with a value for each row, and numbers or one-row matrices for all rows."""
    blocks = [np.reshape(column, (-1, 1)) if np.ndim(column) < 2 else np.asarray(column) for column in columns]
    joined = np.empty((rows, sum(block.shape[1] for block in blocks)), np.float32)
    end = 0
    for block in blocks:
        joined[:, end : (end := end + block.shape[1])] = block
    return joined


def logit(probability: np.ndarray, margin: float = 0.005) -> np.ndarray:
    return np.log((probability + margin) / (1 + margin - probability))


@noted
def standing(situation: Situation) -> np.ndarray:
    """How the student's first answers have compared with the class's, overall and lately, and on how many problems."""
    margins = np.reshape([_margins(exercise) for exercise in situation.exercises], (-1, 3))
    views = np.stack([np.ones(len(margins)), 0.7 ** np.arange(len(margins))[::-1]])
    return np.append(views @ margins / (views.sum(axis=1, keepdims=True) + 1), np.log1p(len(margins)))


@noted
def _margins(exercise: Exercise) -> list[float]:
    first = exercise.attempts[0]
    pool, peers = first.pool, first.peers
    if not peers.any():
        return [0, 0, 0]
    return [
        first.row["correct"] - pool.correct[peers].mean(),
        first.row["score"] - pool.scores[peers].mean(),
        np.log1p(first.program.sizes[0]) - np.log1p(pool.sizes[peers, 0]).mean(),
    ]


def about_last_attempt(situation: Situation) -> np.ndarray:
    length = np.log1p(situation.attempts[-1].program.sizes[0])
    return np.array([*last_result(situation.attempts), *beside_correct_answers(situation), length], np.float32)


def last_result(attempts: list[Attempt]) -> list[float]:
    before, last = attempts[-2:][0], attempts[-1]
    return [
        np.log(len(attempts)),
        last.row["score"],
        last.row["correct"],
        last.row["parsed"],
        last.row["compiled"] is False,
        last.row["score"] - before.row["score"],
        last.row["score"] - max(attempt.row["score"] for attempt in attempts),
        closeness(last.program, before.program),
    ]


def beside_correct_answers(situation: Situation) -> list[float]:
    """The last attempt's closeness to the nearest of them, and its length against theirs."""
    pool, last = situation.pool, situation.attempts[-1]
    solved = situation.others & pool.correct
    if not solved.any():
        return [0, 0]
    return [last.closeness[solved].max(), np.log1p(last.program.sizes[0]) - np.log1p(pool.sizes[solved, 0]).mean()]


def same_outcome(situation: Situation) -> np.ndarray:
    """For each answer, how nearly it passed the same tests as the student's last attempt, from 0 to 1."""
    pool, last = situation.pool, situation.attempts[-1].row
    difference = np.abs(pool.scores - last["score"])
    if pool.test_ids:
        by_test = np.abs(pool.failures - pool.failed(last["tests"])).mean(axis=1)
        difference = np.where(np.isnan(by_test), difference + 0.05, by_test)
    return np.exp(-15 * difference)


def about_answers(situation: Situation) -> np.ndarray:
    """For each of the pool's answers, the evidence that the student will write something like it."""
    if not situation.attempts:
        return _from_other_problems(situation)
    pool, same = situation.pool, same_outcome(situation)
    first, last = (situation.attempts[end].closeness for end in (0, -1))
    return table(
        len(pool),
        _from_other_problems(situation),
        last,
        last - last.max(),
        last[pool.before] - last.max(),
        first - first.max(),
        same,
        same[pool.before],
        about_last_attempt(situation)[None],
    )


@noted
def _from_other_problems(situation: Situation) -> np.ndarray:
    pool, (kinship, used, expected) = situation.pool, background(situation)
    habits = np.hstack([(used - expected) / (expected + used + 1), np.log((used + 0.2) / (expected + 0.2))])
    affinity = pool.matrix @ (habits * SHARES[kinds_of(pool.features), None]) / (pool.sizes @ SHARES + 20)[:, None]
    measures = table(len(pool), affinity, pool.centrality, np.log1p(pool.sizes[:, 0]))
    return table(
        len(pool),
        measures - measures[situation.others].mean(axis=0),
        kinship,
        pool.correct,
        pool.scores,
        pool.first,
        pool.final,
        pool.parsed,
        np.log(pool.attempts),
        standing(situation)[None],
        pool.correct[situation.others].mean(),
    )


def about_features(situation: Situation, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features that the next program might have, and the evidence for each. `weights` are those of the answers."""
    pool, attempts = situation.pool, situation.attempts
    views = [weights, weights**2, weights * pool.correct, situation.others & (pool.correct if attempts else pool.first)]
    if attempts:
        views.append(np.bincount(pool.before, weights, len(pool)))
    pool_rates = pool.rates(np.stack(views)).T
    features = pool.features[pool_rates[:, 0] > RARE * (3 if attempts else 1)]
    features = np.unique(np.concatenate([features, *(attempt.program.features for attempt in attempts[-3:])]))

    places, found = locate(pool.features, features)
    rates, used, expected = np.zeros((len(features), len(views))), *np.zeros((2, len(features), 3))
    # A training student's own answers are in the pool too, and must not give their features away.
    found[found] = pool_rates[places[found], 0] > 0
    for known, source in zip((rates, used, expected), (pool_rates, *background(situation)[1:]), strict=True):
        known[found] = source[places[found]]
    columns = [
        np.eye(KINDS)[kinds_of(features)],
        logit(rates),
        rates[:, 0],
        np.log1p(used),
        np.log((used + 0.2) / (expected + 0.2)),
        standing(situation)[None],
    ]
    if attempts:
        recent = [attempts[-back:][0] for back in (1, 2, 3)] + attempts[:1]
        columns += [locate(attempt.program.features, features)[1] for attempt in recent]
        columns += [about_last_attempt(situation)[None], weights @ attempts[-1].closeness]
    return features, table(len(features), *columns)
