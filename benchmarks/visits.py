"""Tomorrow's visits from yesterday's, with variety at 0: Kuala Lumpur, and a generated city."""

from dataclasses import replace

import numpy as np

from benchmarks.criteria_accuracy import ALS, UNVARIED
from benchmarks.measuring import show
from harness.generated_visits import restless_city
from harness.public_data import data_set
from palate.reports import comparison, figure, interval
from palate_criteria.data.places import Places
from palate_criteria.evaluation.fold import Evaluated
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.protocol import cross_validate
from palate_criteria.ranking.features.popularity import TRENDS
from palate_criteria.training.fit import TrainOptions

TIME_FEATURES = ("recent_walk", "near_recent", *(column.name for column in TRENDS.columns))


def blend_with(time, place, tags):
    def build(fold):
        places, blank = fold.places, Places.blank(fold.feedback.item_count)
        if not place:
            places = replace(places, points=blank.points)
        if not tags:
            places = replace(places, tags=blank.tags, prices=blank.prices)
        options = TrainOptions(ignored_features=() if time else TIME_FEATURES)
        return UNVARIED.build(replace(fold, places=places, options=options))

    return Evaluated(build, "")


def compare(title, feedback, places, methods):
    outcome = cross_validate(feedback, places, methods, TrainOptions())
    ours = outcome.estimate("blend", "ndcg")["mean"]
    rows = [["Method", "NDCG@10", "blend minus it", "blend over it", "After one visit", "Coverage"]]
    for name in methods:
        found = outcome.estimate(name, "ndcg")
        rows.append(
            [
                name,
                interval(found),
                comparison(outcome.estimate("blend", "ndcg", name)),
                figure(ours / found["mean"], ".2f"),
                interval(outcome.estimate(name, "ndcg_after_one")),
                figure(np.mean(outcome.coverage[name]), ".1%"),
            ]
        )
    users, light = (len(outcome.cases["blend", m]) for m in ("ndcg", "ndcg_after_one"))
    show(title, *rows, note=f"{users:,} users, {light:,} of them with one place.")
    return outcome


def main():
    rivals = {name: EVALUATED[name] for name in ("most-liked", "trending", "ease")}
    rivals = {"blend": UNVARIED, **rivals, "als": ALS}
    ablations = {
        "blend, who went where": blend_with(time=False, place=False, tags=False),
        "blend, no time": blend_with(time=False, place=True, tags=True),
        "blend, no place": blend_with(time=True, place=False, tags=True),
        "blend, no tags or price": blend_with(time=True, place=True, tags=False),
    }
    data = data_set("KualaLumpur")
    compare("Kuala Lumpur", data.feedback, data.places, rivals | ablations)
    for days in (10, 60):
        feedback = restless_city(6_000, 1_500, 50_000, days)
        title = f"Generated: a place is in fashion for about {days} days"
        compare(title, feedback, Places.blank(feedback.item_count), rivals)


if __name__ == "__main__":
    main()
