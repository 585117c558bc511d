"""Every method that `evaluate` compares. To add one, write its file and list it here."""

from palate_criteria.evaluation.fold import Method
from palate_criteria.evaluation.methods import blend, ccm, ease, fmm, lam, plain, utility

METHODS: dict[str, Method] = {
    "random": plain.at_random,
    "most-liked": plain.most_liked,
    "ease": ease.ease,
    "mf": plain.overall_mf,
    "lam": lam.linear_aggregation,
    "ccm": ccm.criteria_chain,
    "fmm": fmm.flexible_mixture,
    "filtering": utility.filtering,
    "ubm-single-swarm": utility.single_swarm(penalised=False),
    "pem-single-swarm": utility.single_swarm(penalised=True),
    "ubm": utility.trained("ubm"),
    "pem": utility.trained("pem"),
    "pem+": utility.trained("pem+"),
    "pemc": utility.trained("pemc"),
    "blend-no-criteria": blend.without_criteria,
    "blend": blend.blend,
}
