"""Features from code: what became of classmates who write like this student, and of attempts like their last.

With no classmate's answer to go by, each is 0 or NaN, so that the student's record decides.
"""

import numpy as np

from okt_core.predictor.retrieval.situations import Situation
from okt_core.predictor.scorers import Features, logit, named


def neighbour_features(situation: Situation) -> Features:
    pool, profile, alike = situation.pool, situation.profile, _same_kind(situation)

    def lift(weights: np.ndarray, prior: float) -> float:
        """The weighted answers' success over the class's, in log-odds, and drawn toward 0 by `prior` more answers."""
        weights, usual = alike * weights, (pool.correct[alike].sum() + 1) / (alike.sum() + 2)
        return logit((weights @ pool.correct + prior * usual) / (weights.sum() + prior)) - logit(usual)

    features = {
        "similar_authors": lift(np.exp(3 * profile.likeness["author_related_sharp"]), prior=2),
        "related_success": profile.margins["margin_related_success"],
        "copying": profile.margins["margin_recent_copied"],
    }
    if not situation.attempts:
        return features
    last, same = situation.attempts[-1], situation.same_outcome[pool.before]
    passing, failing, final = (
        last.similarity[among].max() if among.any() else np.nan
        for among in situation.others & [pool.correct, ~pool.correct, pool.final]
    )
    return features | {
        "same_result": lift(same, prior=1),
        "common_result": np.log((same @ alike + 0.5) / alike.sum()) if alike.any() else np.nan,
        "nearest_classmate": final,
        "nearer_correct": passing - failing,
    }


def failure_features(situation: Situation) -> Features:
    """Of each of the problem's tests, for the chance that it fails if the submission does."""
    pool, alike = situation.pool, _same_kind(situation)
    among, features = {"class": alike * 1.0}, {}  # a product of booleans would not count
    if situation.attempts:
        last = situation.attempts[-1]
        among["same_result"] = alike * situation.same_outcome[pool.before]
        among["same_code"] = alike * np.exp(10 * last.similarity[pool.before] - 7)
        features = {"last_failed": np.nan_to_num(2 * pool.failed(last.row["tests"]) - 1), "score": last.row["score"]}
    failing = np.stack([*among.values()]) * ~pool.correct
    rates = (failing @ np.nan_to_num(pool.failures) + 0.25) / (failing @ ~np.isnan(pool.failures) + 0.5)
    return features | named("rate", among, logit(rates)) | {"ability": situation.profile.margins["margin_all_score"]}


def _same_kind(situation: Situation) -> np.ndarray:
    """Classmates' first attempts if this is one, and otherwise their resubmissions."""
    return situation.others & (situation.pool.follows if situation.attempts else situation.pool.first)
