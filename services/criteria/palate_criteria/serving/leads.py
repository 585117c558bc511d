"""Varying the reason that each card gives first, so that a page does not repeat itself."""

from collections import defaultdict
from math import inf

from palate.answers.criteria import Reason
from palate.ndcg import TOP


def vary_leads(cards: list[list[Reason]], most_leads: int) -> None:
    """Where a card's first reason has led enough of its ten cards, put a fresher one first.

    A sentence may lead `most_leads` times. Reasons of one type in other words count for half.
    """
    limit = 2 * most_leads
    for start in range(0, len(cards), TOP):
        leads: dict[str, int] = defaultdict(int)
        for reasons in cards[start : start + TOP]:
            best, fewest = 0, inf
            for at, reason in enumerate(reasons):
                used = leads[reason["text"]] + leads[reason["type"]]
                if used < fewest:
                    best, fewest = at, used
                if used < limit:
                    break
            if best:
                reasons.insert(0, reasons.pop(best))
            leads[reasons[0]["text"]] += 1
            leads[reasons[0]["type"]] += 1
