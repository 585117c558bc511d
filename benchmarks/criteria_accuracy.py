"""Every criteria method on the public sets of ratings, with implicit's ALS and Surprise's SVD."""

import argparse
import itertools

import numpy as np
import orjson
import pandas as pd
import surprise
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.measuring import show
from harness.data import without_places
from harness.public_data import RATING_SETS, WORK, data_set
from palate.reports import Section, comparison
from palate.reports.render import print_sections
from palate.statistics import estimate
from palate_cli.demo.generated_ratings import PLANTED_DIFFERENCES, generate_ratings
from palate_cli.output import chosen_methods
from palate_criteria.data.tuning import Folds
from palate_criteria.evaluation.fold import Evaluated
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.methods.served import scorer_of
from palate_criteria.evaluation.protocol import cross_validate, outer_folds
from palate_criteria.evaluation.report import sections, summarise
from palate_criteria.methods import METHODS
from palate_criteria.training.fit import TrainOptions, fit

# Twelve settings each, as EASE and BiasedMF get.
ALS_GRID = list(itertools.product((4, 32, 128), (2, 20), (5, 60)))
SVD_GRID = list(itertools.product((0.02, 0.06, 0.15), ((20, 0.005), (40, 0.01)), (0.01, 0.1)))
PAIRS = [
    ("blend", "most-liked", "ndcg"),
    ("blend", "ease", "ndcg"),
    ("blend", "als", "ndcg"),
    ("blend", "blend-no-criteria", "ndcg"),
    ("blend", "trending", "ndcg"),
    ("blend", "blend-variety-0", "ndcg"),
    ("blend", "blend-variety-0", "poor_share"),
    ("blend", "ease", "poor_share"),
    ("pemc", "mf", "among_rated"),
    ("pemc", "ubm-single-swarm", "among_rated"),
    ("pemc", "pem-single-swarm", "among_rated"),
    *((a, b, m) for a, b in (("pem", "ubm"), ("pem+", "pem")) for m in ("ndcg", "among_rated")),
]


def fit_als(feedback, setting):
    (factors, alpha, l2), ratings = setting, feedback.targets
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, l2, alpha, num_threads=1, random_state=0)
        rated = csr_matrix(
            (np.ones(len(ratings)), (ratings.users, ratings.items)), ratings.matrix().shape
        )
        model.fit(rated, show_progress=False)
    tie_break = 1e-12 * np.bincount(ratings.items, minlength=ratings.item_count)
    return lambda user, items: (model.item_factors @ model.user_factors[user] + tie_break)[items]


def without_variety(fold):
    return scorer_of(fold.fitted.model, METHODS["blend"], {}, variety=0)


UNVARIED = Evaluated(without_variety, "blend, with variety at 0")
ALS = Evaluated(lambda fold: fold.tuned(ALS_GRID, fit_als), "implicit's ALS")


def surprise_trainset(ratings, head):
    """On 1–5, the scale that Surprise's defaults were made for."""
    frame = pd.DataFrame(
        {"user": ratings.users, "item": ratings.items, "rating": 1 + 4 * ratings.values[:, head]}
    )
    reader = surprise.Reader(rating_scale=(1, 5))
    return surprise.Dataset.load_from_df(frame.dropna(), reader).build_full_trainset()


def svd_errors(trainset, held, head, setting):
    l2, (epochs, rate), spread = setting
    model = surprise.SVD(
        16, epochs, init_std_dev=spread, lr_all=rate, reg_all=l2, random_state=0
    ).fit(trainset)
    pairs = zip(held.users.tolist(), held.items.tolist(), strict=True)
    predicted = np.array([model.predict(user, item).est for user, item in pairs])
    return (predicted - 1) / 4 - held.values[:, head]


def tuned_svd_errors(fold, held, head):
    ratings, masks = fold.train, Folds(fold.train, fold.options.seed).validating(5_000)
    inner = [(surprise_trainset(ratings.take(~rest), head), ratings.take(rest)) for rest in masks]
    best = min(
        SVD_GRID,
        key=lambda s: sum(np.nansum(svd_errors(*split, head, s) ** 2) for split in inner),
    )
    return svd_errors(surprise_trainset(fold.train, head), held, head, best)


def against_surprise(data, outcome, options):
    folds = list(outer_folds(data.feedback, data.places, options))
    users = np.concatenate([held.users for _, held in folds])
    span = data.schema.scale.high - data.schema.scale.low
    rows = [["Criterion", "BiasedMF", "Surprise SVD", "Squared error, ours minus theirs"]]
    for head, name in enumerate(["overall", *data.schema.criteria]):
        ours = span * np.concatenate(outcome.errors)[:, head]
        theirs = span * np.concatenate([tuned_svd_errors(*fold, head) for fold in folds])
        given = ~np.isnan(ours)
        errors = [f"{np.sqrt(np.nanmean(e**2)):.4f}" for e in (ours, theirs)]
        rows.append(
            [name, *errors, comparison(estimate((ours**2 - theirs**2)[given], users[given]))]
        )
    return Section("RMSE against Surprise", rows=rows)


def planted():
    generated = generate_ratings(2_000, 80, 60_000, seed=20)
    methods = {name: EVALUATED[name] for name in ("ubm", "pem", "pem+")}
    given = without_places(generated.ratings)
    outcome = cross_validate(*given, methods, TrainOptions())
    model = fit(*given, TrainOptions()).model.utilities["pem+"]
    signs = np.sign(model.penalties[:, 0] - model.penalties[:, 1])[model.clusters]
    right = signs == np.sign(PLANTED_DIFFERENCES)[generated.groups]
    show(
        "Generated: two groups with opposite penalties",
        ["Among rated", "Difference"],
        *(
            [f"{a} minus {b}", comparison(outcome.estimate(a, "among_rated", b))]
            for a, b in (("pem+", "pem"), ("pem", "ubm"))
        ),
        note="Users given their group's sign: "
        + " and ".join(f"{right[generated.groups == group].mean():.0%}" for group in (0, 1)),
    )


def report(name, methods, with_surprise):
    data, options = data_set(name), TrainOptions()
    outcome = cross_validate(data.feedback, data.places, methods, options)
    summary = summarise(data, outcome)
    (WORK / f"criteria-{name}.json").write_bytes(orjson.dumps(summary))
    measured = [pair for pair in PAIRS if set(pair[:2]) <= summary["methods"].keys()]
    pairs = [[a, b, m, comparison(outcome.estimate(a, m, b))] for a, b, m in measured]
    paired = Section("Paired", rows=[["Method", "Against", "Measure", "Difference"], *pairs])
    print(f"== {name}", flush=True)
    print_sections([*sections(summary), paired])
    if with_surprise:
        print_sections([against_surprise(data, outcome, options)])
    return outcome


def main():
    names = [*RATING_SETS, "planted"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--methods", help="Only these, and without Surprise")
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    methods = chosen_methods(
        EVALUATED | {"als": ALS, "blend-variety-0": UNVARIED}, arguments.methods
    )
    for name in arguments.sets:
        if name == "planted":
            planted()
        else:
            report(name, methods, with_surprise=not arguments.methods)


if __name__ == "__main__":
    main()
