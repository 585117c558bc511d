"""Varying the reason that each card gives first, so that a page does not repeat itself."""

from collections import defaultdict

from palate.answers.criteria import Reason
from palate.ndcg import TOP


def vary_leads(cards: list[list[Reason]], most_leads: int) -> None:
    """Where a card's first reason has led enough of its ten cards, put a fresher one first.

    A sentence may lead `most_leads` times. Reasons of one type in other words count for half.
    """
    for start in range(0, len(cards), TOP):
        leads: dict[str, int] = defaultdict(int)
        for reasons in cards[start : start + TOP]:
            if leads[reasons[0]["text"]] + leads[reasons[0]["type"]] >= 2 * most_leads:
                used = [leads[reason["text"]] + leads[reason["type"]] for reason in reasons]
                fresh = max(min(used), 2 * most_leads - 1)
                reasons.insert(0, reasons.pop([own <= fresh for own in used].index(True)))
            leads[reasons[0]["text"]] += 1
            leads[reasons[0]["type"]] += 1
