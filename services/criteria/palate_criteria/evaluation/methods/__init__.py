"""All that `evaluate` compares: the baselines listed here, and the served methods."""

from palate_criteria.evaluation.fold import Evaluated
from palate_criteria.evaluation.methods import ccm, fmm, lam, plain, utility
from palate_criteria.evaluation.methods.served import served
from palate_criteria.evaluation.methods.trending import trending
from palate_criteria.methods import METHODS
from palate_criteria.methods.ease import ease

# `again` and `new` do not rank the catalogue, and `trending` is among the baselines.
_SERVED = {
    name: Evaluated(served(m), m.about, m.needs)
    for name, m in METHODS.items()
    if not m.among and name != "trending"
}

EVALUATED: dict[str, Evaluated] = {
    "random": Evaluated(plain.at_random, "Items in a random order"),
    # As a baseline it has its half-life tuned.
    "trending": Evaluated(trending, "The same for everyone: what is popular lately", "dates"),
    "lam": Evaluated(lam.linear_aggregation, "A weighted sum of predicted criteria", "criteria"),
    "ccm": Evaluated(ccm.criteria_chain, "Each criterion predicted from the last", "criteria"),
    "fmm": Evaluated(fmm.flexible_mixture, "Latent classes of users and items", "criteria"),
    "filtering": Evaluated(
        utility.filtering, "ubm, with items over or under expectations sent last", "criteria"
    ),
    "ubm-single-swarm": Evaluated(
        utility.single_swarm(penalised=False),
        "ubm by a stand-in for the PEM paper's swarm",
        "criteria",
    ),
    "pem-single-swarm": Evaluated(
        utility.single_swarm(penalised=True),
        "pem by a stand-in for the PEM paper's swarm",
        "criteria",
    ),
    "blend-no-criteria": Evaluated(
        lambda fold: _SERVED["blend"].build(fold.stars_alone),
        "blend, trained on overall ratings alone",
        "criteria",
    ),
    **_SERVED,
    # The papers' baseline has seen no criterion, where the served one borrows from them.
    "mf": _SERVED["mf"]._replace(build=plain.overall_mf),
    # As a baseline it may take minutes, and so covers more of a large catalogue.
    "ease": _SERVED["ease"]._replace(build=served(ease(most_items=10_000))),
}
