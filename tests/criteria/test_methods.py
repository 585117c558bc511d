"""The suite that every registered method inherits, on generated ratings."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from harness.data import without_places
from palate.statistics import standard_error
from palate_cli.demo.generated_ratings import generate_ratings
from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.mf import BiasedMF, MFSettings
from palate_criteria.data.ratings import Ratings
from palate_criteria.evaluation import protocol
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.methods.plain import predicted_by
from palate_criteria.evaluation.protocol import judge, outer_folds
from palate_criteria.evaluation.report import sections, summarise
from palate_criteria.storage.dataset import Dataset
from palate_criteria.storage.schema import STARS_ALONE
from palate_criteria.training.fit import TrainOptions, fit
from palate_criteria.training.measures import Yardstick

# The last user and the last item have no rating at all.
RATINGS = replace(
    generate_ratings(120, 40, 1_500, opposed=False).ratings, user_count=121, item_count=41
)
ITEMS = np.arange(41, dtype=np.int32)
every_method = pytest.mark.parametrize(
    "name", [name for name, method in EVALUATED.items() if method.needs != "dates"]
)


@pytest.fixture(scope="module")
def first_fold():
    return next(outer_folds(*without_places(RATINGS), TrainOptions()))


@pytest.fixture(scope="module")
def noise():
    """Visits and ratings at random, so that only a leak could beat chance."""
    random = np.random.default_rng(0)
    users, items = np.nonzero(random.random((300, 40)) < 0.3)
    values = np.tile(random.integers(0, 5, (len(users), 1)) / 4, 3).astype(np.float32)
    ratings = Ratings(users.astype(np.int32), items.astype(np.int32), values, 300, 40, 0.75)
    return ratings, *next(outer_folds(*without_places(ratings), TrainOptions()))


def leads_over_chance(score, fold, held):
    """In standard errors, for the catalogue and among rated items."""
    cases = [
        judge(each, Yardstick(fold.feedback, held, fold.places), np.zeros(40))
        for each in (score, EVALUATED["random"].build(fold))
    ]
    leads = {"ndcg": [], "among_rated": []}
    for (measure, _, found), (*_, chance) in zip(*cases, strict=True):
        leads.get(measure, []).append(found - chance)
    return [np.mean(own) / (standard_error(np.array(own)) + 1e-9) for own in leads.values()]


@every_method
def test_no_held_out_rating_reaches_training_or_tuning(name, noise):
    _, fold, held = noise
    assert max(leads_over_chance(EVALUATED[name].build(fold), fold, held)) < 3


def test_a_method_that_had_seen_them_would_be_caught(noise):
    ratings, fold, held = noise
    leaked = BiasedMF.fit(ratings, MFSettings(factor_l2=1), 0)
    leads = leads_over_chance(
        lambda user, items: predicted_by(leaked, user, items)[:, 0], fold, held
    )
    assert min(leads) > 3


@every_method
def test_it_beats_chance_and_takes_an_empty_list(name, first_fold):
    fold, held = first_fold
    score = EVALUATED[name].build(fold)
    assert len(score(0, ITEMS[:0])) == 0
    assert np.isfinite([score(user, ITEMS) for user in (0, 120)]).all()
    # Free expectations fit the items that a user rated, and say next to nothing of the rest.
    wanted = "among_rated" if name.endswith("single-swarm") else "ndcg"
    found, chance = (
        np.mean(
            [
                value
                for measure, _, value in judge(
                    s, Yardstick(fold.feedback, held, fold.places), np.zeros(41)
                )
                if measure == wanted
            ]
        )
        for s in (score, EVALUATED["random"].build(fold))
    )
    assert found > chance or name == "random"


def test_each_rating_is_held_out_exactly_once():
    pairs = [
        [set(zip(part.users, part.items, strict=True)) for part in (fold.train, held)]
        for fold, held in outer_folds(*without_places(RATINGS), TrainOptions())
    ]
    assert all(not train & held and len(train | held) == len(RATINGS) for train, held in pairs)
    assert len(set().union(*(held for _, held in pairs))) == len(RATINGS)


def test_training_keeps_blas_to_one_thread_and_shows_each_stage(monkeypatch):
    threads, stages, fit_knn = set(), [], ItemKNN.fit

    def noting(*given):
        threads.update(pool["num_threads"] for pool in threadpool_info())
        return fit_knn(*given)

    monkeypatch.setattr(ItemKNN, "fit", noting)
    with threadpool_limits(2):
        fit(
            *without_places(RATINGS),
            TrainOptions(),
            watch=lambda steps, label: stages.append(label) or steps,
        )
    assert threads == {1}
    assert stages[0] == "Tuning BiasedMF"
    assert {"Learning the blend", "Learning expectations and penalties"} < set(stages)


@pytest.mark.parametrize(
    ("asked", "extras"),
    [
        (["most-liked", "blend"], {}),
        (["blend", "ubm"], {"Expectations": ["ubm"]}),
        (["pem", "pemc"], {"Expectations": ["pem", "pemc"], "Penalties": ["pem", "pemc"]}),
    ],
)
def test_a_report_has_tables_only_of_the_methods_asked_for(asked, extras, first_fold, monkeypatch):
    monkeypatch.setattr(protocol, "outer_folds", lambda *_: [first_fold])
    given = without_places(RATINGS)
    outcome = protocol.cross_validate(*given, {n: EVALUATED[n] for n in asked}, TrainOptions())
    schema = replace(STARS_ALONE, criteria=list("abcdefgh")[: RATINGS.criteria.shape[1]])
    found = sections(summarise(Dataset(schema, ["user"], ["item"], *given, None), outcome))
    assert [own.title for own in found[3:5]] == ["How personal", "Among rated items"]
    assert {own.title: [row[0] for row in own.rows[1:]] for own in found[5:]} == extras
