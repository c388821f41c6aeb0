"""The signs that a submission will work: the student's record, the problem's, and what became of similar attempts."""

from itertools import pairwise

import numpy as np

from okt_core.logs.schema import PASSED
from okt_core.predictor.evidence import beside_correct_answers, last_result, logit, same_outcome, standing, table
from okt_core.predictor.programs import closeness
from okt_core.predictor.student import Attempt, Exercise, Situation, background, noted


def signs_of_success(situation: Situation, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the signs, and the same with zeros for those that come from the pool.

    The second is for unseen problems: how classmates fared on another problem says little of this one.
    """
    own, pooled = [standing(situation), _record(situation)], [_class_outcomes(situation, weights)]
    if situation.attempts:
        own.append(_progress(situation.attempts))
        pooled.append(_after_similar_attempts(situation))
    signs = np.concatenate([*own, *pooled], dtype=np.float32)
    return signs, signs * (np.arange(len(signs)) < sum(map(len, own)))


def signs_of_failing_tests(situation: Situation, weights: np.ndarray) -> np.ndarray:
    """For each of the problem's tests, the signs that it fails if the submission does."""
    pool = situation.pool
    views = [_alike(situation), 20 * weights]
    columns: list[np.ndarray | float] = [standing(situation)[None]]
    if situation.attempts:
        last = situation.attempts[-1].row
        views.append(same_outcome(situation)[pool.before] * _alike(situation))
        columns += [np.nan_to_num(2 * pool.failed(last["tests"]) - 1), last["score"]]
    failing = np.stack(views) * ~pool.correct
    rates = (failing @ np.nan_to_num(pool.failures) + 0.25) / (failing @ ~np.isnan(pool.failures) + 0.5)
    return table(len(pool.test_ids), logit(rates.T), *columns)


def _alike(situation: Situation) -> np.ndarray:
    """Classmates' first attempts if this is one, and otherwise their resubmissions."""
    return situation.others & (situation.pool.first != bool(situation.attempts))


def _class_outcomes(situation: Situation, weights: np.ndarray) -> np.ndarray:
    alike, kinship = _alike(situation), background(situation).kinship[:, 0]
    return np.r_[
        _outcomes(situation, alike, doubt=2),
        _outcomes(situation, alike * np.exp(2 * kinship))[:1],
        _outcomes(situation, weights)[:2],
        np.log1p(weights @ situation.pool.sizes[:, 0]),
        np.log(weights @ weights + 1e-3),
    ]


def _after_similar_attempts(situation: Situation) -> np.ndarray:
    """How classmates did next from where the student now is, and how far the student is from a correct answer."""
    pool, last, resubmitted = situation.pool, situation.attempts[-1], _alike(situation)
    same = same_outcome(situation)[pool.before] * resubmitted
    distance = 1 - last.closeness[pool.before]
    best = np.sort(np.append(last.closeness[situation.others & pool.correct], [0] * 5))[::-1]
    return np.r_[
        _outcomes(situation, same, doubt=1),
        _outcomes(situation, same * np.exp(-5 * distance), doubt=0.3),
        _outcomes(situation, resubmitted * np.exp(-10 * distance), doubt=0.1),
        beside_correct_answers(situation),
        np.log1p(same.sum()),
        best[:5].mean(),
        np.log1p((1 - best[0]) * last.program.sizes[0]),
        best[0] - last.closeness[situation.others & ~pool.correct].max(initial=0),
    ]


def _outcomes(situation: Situation, weights: np.ndarray, doubt: float = 1e-3) -> np.ndarray:
    """How the weighted answers fared, drawn toward an even chance by `doubt`."""
    pool = situation.pool
    known = ~np.isnan(pool.stuck)
    sums = np.array([weights @ pool.correct, weights @ pool.scores, weights[known] @ pool.stuck[known]])
    totals = np.array([weights.sum(), weights.sum(), weights[known].sum()])
    return logit((sums + doubt * 0.4) / (totals + doubt), margin=0.02)


@noted
def _record(situation: Situation) -> np.ndarray:
    """Means over the other exercises: of them all, weighted toward the latest, and of the very last."""
    rows = np.reshape([_conduct(exercise) for exercise in situation.exercises], (-1, 10))
    age = np.arange(len(rows))[::-1]
    weights = np.stack([np.ones(len(rows)), 0.7**age, age == 0])
    return (weights @ rows / (weights.sum(axis=1, keepdims=True) + 1)).ravel()


@noted
def _conduct(exercise: Exercise) -> list[float]:
    """How one exercise went. Each number is near 0 for a typical student, which is what no record stands for."""
    attempts = exercise.attempts
    first, last = attempts[0], attempts[-1]
    pool = first.pool
    tries = next((count for count, attempt in enumerate(attempts, 1) if attempt.row["correct"]), len(attempts))
    solved = any(attempt.row["correct"] for attempt in attempts)
    usual_tries = np.log(pool.attempts[pool.final & first.others]).mean() if first.peers.any() else 0.5
    near = first.closeness[first.peers]
    return [
        first.row["correct"] - 0.5,
        np.log(tries) - usual_tries,
        not solved,
        (tries == 2) - 0.35 if tries > 1 else 0,
        solved and len(attempts) > tries,
        1 - np.mean([attempt.row["parsed"] for attempt in attempts]),
        near.mean() - pool.centrality[first.peers].mean() if len(near) else 0,
        near.max() - 0.85 if len(near) else 0,
        near.max() > 0.99 if len(near) else 0,
        1 - closeness(first.program, last.program),
    ]


def _progress(attempts: list[Attempt]) -> np.ndarray:
    """How this exercise has gone so far."""
    scores, verdicts = np.array([attempt.row["score"] for attempt in attempts]), attempts[-1].row["tests"]
    changes = [1 - closeness(before.program, after.program) for before, after in pairwise(attempts[-5:])]
    times = [attempt.row["time"] for attempt in attempts[-2:]]
    return np.array(
        [
            *last_result(attempts),
            np.log1p(attempts[-1].program.sizes[0]),
            len(attempts) == 1,
            scores.mean(),
            scores[0],
            scores[-1] == 0,
            scores.max() == 1,
            np.log(np.sum(scores == scores[-1])),
            np.log(len(set(scores))),
            np.log(changes[-1] + 0.01) if changes else -2,
            np.log(np.mean(changes) + 0.01) if changes else -2,
            any(test["verdict"] not in (PASSED, "failed") for test in verdicts or []),
            verdicts is None,
            np.log1p(abs(times[-1] - times[0]).total_seconds()) if all(times) else 0,
        ]
    )
