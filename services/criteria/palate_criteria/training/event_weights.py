"""The weights of a view, a click and a save beside a visit, by what they add on validation."""

from dataclasses import replace

import numpy as np

from palate.arrays import Floats, even_sample
from palate.ndcg import ndcg
from palate.progress import Watch
from palate.statistics import wins_by_a_standard_error
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.interaction_weights import USUAL_EVENT_WEIGHTS
from palate_criteria.data.splits import Split
from palate_criteria.data.tuning import catalogue_case
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.retrieval import likelihoods

_WEIGHTS = (0.03, 0.1, 0.3, 1.0)
# A click or a save always counts a little, since the user chose it.
_LEAST = {Kind.VIEW: 0.0, Kind.CLICK: 0.03, Kind.SAVE: 0.1}
_JUDGES = 1_000
_FEWEST_ROWS = 100


def least_event_weights(feedback: Feedback) -> Floats:
    """The weights that tuning starts from. A kind with too few rows to judge has its usual one."""
    event_weights = USUAL_EVENT_WEIGHTS.copy()
    for kind in _judged_kinds(feedback):
        event_weights[kind] = _LEAST[kind]
    event_weights[feedback.target_from :] = 1
    return event_weights


def tune_event_weights(
    feedback: Feedback, splits: list[Split], models: list[Recommender], watch: Watch
) -> Floats:
    """Each kind's weight, raised from the least only as far as it wins by a standard error.

    Hits on an item that the user had met before do not count: that a list's own items get
    visited says nothing of their taste.
    """

    def judge(event_weights: Floats) -> Floats:
        found = []
        for (train, held, _), model in zip(splits, models, strict=True):
            interaction_weights = replace(model.interaction_weights, event_weights=event_weights)
            tried = replace(
                model,
                interaction_weights=interaction_weights,
                history=interaction_weights.informative(train),
            )
            users = np.unique(held.users[held.positive])
            for user in users[even_sample(len(users), _JUDGES)].tolist():
                items, hits = catalogue_case(train, held, user)
                if hits.any():
                    state = tried.user_state(user)
                    odds = likelihoods(state.items, state.signals, tried.retrieval_inputs)
                    found.append(ndcg(odds[items], hits))
        return np.array(found)

    best = least_event_weights(feedback)
    for kind in _judged_kinds(feedback):
        achieved = judge(best)
        for value in watch(
            [v for v in _WEIGHTS if v > best[kind]], f"Weighing {kind.name.lower()}s"
        ):
            event_weights = best.copy()
            event_weights[kind] = value
            if wins_by_a_standard_error((found := judge(event_weights)) - achieved):
                best, achieved = event_weights, found
    # A pair counts as its strongest kind, which must not lose it anything.
    return np.maximum.accumulate(best)


def _judged_kinds(feedback: Feedback) -> list[Kind]:
    counts = np.bincount(feedback.merged.kinds, minlength=len(Kind))
    weak = (kind for kind in reversed(_LEAST) if kind < feedback.target_from)
    return [kind for kind in weak if counts[kind] >= _FEWEST_ROWS]
