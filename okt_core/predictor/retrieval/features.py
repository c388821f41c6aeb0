"""The rankers' inputs: about each of a pool's answers, and about each term that the next program might have."""

from itertools import product

import numpy as np

from okt_core.predictor.retrieval.pool import RARE
from okt_core.predictor.retrieval.programs import KINDS, SHARES, kinds_of, locate
from okt_core.predictor.retrieval.situations import VIEWS, Situation
from okt_core.predictor.scorers import Features, logit, named


def classmates(situation: Situation) -> Features:
    """How much there is to go by."""
    return {"classmates": np.log1p((situation.others & situation.pool.first).sum())}


def last_attempt_features(situation: Situation) -> Features:
    pool, before, last = situation.pool, situation.attempts[-2:][0], situation.attempts[-1]
    solved, length = situation.others & pool.correct, np.log1p(last.program.sizes[0])
    return {
        "attempts": np.log(last.row["attempt"]),
        "last_score": last.row["score"],
        "last_correct": last.row["correct"],
        "last_parses": last.program.parses,
        "last_compiled": last.row["compiled"] is not False,
        "last_gain": last.row["score"] - before.row["score"],
        "last_kept": locate(before.program.terms, last.program.terms)[1].sum() / (len(last.program.terms) + 1),
        "last_length": length,
        "last_excess_length": length - np.log1p(pool.sizes[solved, 0]).mean() if solved.any() else 0,
        "last_to_nearest_correct": last.similarity[solved].max(initial=0),
    }


def answer_features(situation: Situation) -> Features:
    """For each of the pool's answers, what suggests that the student will write something like it."""
    pool, others = situation.pool, situation.others
    measures = _centred(np.array([pool.centrality, np.log1p(pool.sizes[:, 0])]), situation)
    features = {
        **situation.profile.likeness,
        **named("answer", ("centrality", "length"), measures),
        **{name: getattr(pool, name) for name in ("correct", "scores", "first", "final")},
        "attempt": np.log(pool.attempts),
        "class_success": pool.correct[others].mean(),
        "exercises": np.log1p(len(situation.profile.firsts)),
        **{name: margin for name, margin in situation.profile.margins.items() if "_all_" in name},
        **classmates(situation),
    }
    if not situation.attempts:
        return features | _habits(situation) | _nearby_authors(situation)
    first, last = (situation.attempts[end].similarity for end in (0, -1))
    return features | {
        "to_last": last,
        "to_last_from_best": last - last.max(),
        "predecessor_to_last": last[pool.before] - last.max(),
        "to_first_from_best": first - first.max(),
        "same_outcome": situation.same_outcome,
        "predecessor_same_outcome": situation.same_outcome[pool.before],
        **last_attempt_features(situation),
    }


def _habits(situation: Situation) -> Features:
    """How far each answer is made of terms that this student writes more often than classmates do."""
    pool, (used, usual) = situation.pool, situation.profile.usage[:, ::2]
    habits = np.vstack([(used - usual) / (usual + used + 1), _habit(used, usual)])
    affinity = (pool.matrix @ (habits * SHARES[kinds_of(pool.terms)]).T).T / (pool.sizes @ SHARES + 20)
    return named("habits", product(("share", "ratio"), VIEWS[::2]), _centred(affinity, situation))


def _nearby_authors(situation: Situation) -> Features:
    """How like this student the authors of similar answers are. One author's likeness is mostly noise."""
    likeness, others = situation.profile.likeness, situation.others
    voters = others & situation.pool.first
    votes = _centred(np.array([*likeness.values()]), situation) * voters
    *nearby, count, density = np.vstack([votes, voters, others]).astype(np.float32) @ situation.pool.nearness
    return named("nearby", likeness, nearby / (count + 1)) | {"density": np.log(density + 0.1)}


def _habit(used: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return np.log((used + 0.2) / (usual + 0.2))


def _centred(measures: np.ndarray, situation: Situation) -> np.ndarray:
    return measures - (measures @ situation.others / situation.others.sum())[:, None]


def term_features(situation: Situation, weights: np.ndarray) -> tuple[np.ndarray, Features]:
    """Terms that the next program might have, and the features of each. `weights` are those of the answers."""
    pool, attempts = situation.pool, situation.attempts
    among = {"weighted": weights, "likeliest": weights**2, "correct": weights * pool.correct}
    among["class"] = situation.others & (pool.correct if attempts else pool.first)
    if attempts:
        among["predecessors"] = np.bincount(pool.before, weights, len(pool))
    rates = pool.rates(np.stack([*among.values()]))
    terms = pool.terms[rates[0] > RARE * (3 if attempts else 1)]
    terms = np.unique(np.concatenate([terms, *(attempt.program.terms for attempt in attempts[-3:])]))

    places, found = locate(pool.terms, terms)
    # The student's own answers may be in the pool too, and must not give their terms away.
    found[found] = rates[0, places[found]] > 0
    known = np.zeros((len(among), len(terms)), np.float32)
    known[:, found] = rates[:, places[found]]
    features = {
        **named("kind", map(str, range(KINDS)), kinds_of(terms) == np.arange(KINDS)[:, None]),
        **named("rate", among, logit(known)),
        "rate": known[0],
        **classmates(situation),
    }
    if attempts:
        recent = [attempts[-back:][0] for back in (1, 2, 3)] + attempts[:1]
        held = [locate(attempt.program.terms, terms)[1] for attempt in recent]
        features |= named("in", ("last", "second_last", "third_last", "first"), held)
        features |= last_attempt_features(situation) | {"last_to_likely": weights @ attempts[-1].similarity}
    else:
        used, usual = situation.profile.usage[..., places]
        features |= named("used", VIEWS, np.log1p(used)) | named("habit", VIEWS, _habit(used, usual))
    return terms, features
