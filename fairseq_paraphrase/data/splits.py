"""Seeded train, validation and test sets, and how much of the test set leaks."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.pairs import Pair
from fairseq_paraphrase.formats.text import wording


class Plan(NamedTuple):
    train: int
    valid: int
    test: int
    unseen_test: bool = False  # no test sentence may occur in the other two sets
    by_clusters: bool = False  # no sentence may occur in two sets, whatever that does to the sizes


class Splits(NamedTuple):
    train: list[Pair]
    valid: list[Pair]
    test: list[Pair]


class Leakage(NamedTuple):
    """Percentages of the test pairs."""

    source: float  # the source is a training sentence, on either side
    target: float
    pair: float  # both form a training pair, in either order


HELD_OUT = 3_000
SMALL_CLUSTER = 10  # pairs
# Table 1 of Vizcarra and Ochoa-Luna.
PAPER_PLANS = {
    "quora1": Plan(100_000, 3_000, 30_000),
    "quora2": Plan(50_000, 3_000, 30_000, unseen_test=True),
    "quora3": Plan(50_000, 3_000, 30_000),
}


def plan_for(name: str, count: int, most_held_out: int = HELD_OUT) -> Plan:
    """A paper's split by name, or for "all" and "random" 5% for each held-out set."""
    held_out = min(max(count // 20, 1), most_held_out)
    plan = Plan(max(count - 2 * held_out, 1), held_out, held_out, by_clusters=name == "all")
    plan = PAPER_PLANS.get(name, plan)
    needed = plan.train + plan.valid + plan.test
    if count < needed:
        raise InputError(f"--split {name} needs {needed:,} examples, and the input has {count:,}")
    return plan


def split_pairs(pairs: Sequence[Pair], plan: Plan, seed: int) -> Splits:
    rng = random.Random(seed)
    if plan.by_clusters:
        return split_by_clusters(pairs, plan, rng)
    rest = list(pairs)
    rng.shuffle(rest)
    if plan.unseen_test:
        test, rest = take_whole_clusters(rest, plan.test, rng)
    else:
        test, rest = rest[: plan.test], rest[plan.test :]
    if len(test) < plan.test or len(rest) < plan.valid + plan.train:
        raise InputError("the pairs share too many sentences to leave a test set of unseen ones")
    return Splits(rest[plan.valid : plan.valid + plan.train], rest[: plan.valid], test)


def split_by_clusters(pairs: Sequence[Pair], plan: Plan, rng: random.Random) -> Splits:
    """Every pair is used, and pairs that share a sentence go to the same set."""
    clusters = {cluster[0]: cluster for cluster in linked_clusters(pairs)}
    if len(clusters) < 3:
        raise InputError(
            "the pairs share too many sentences to leave a test set of unseen ones; "
            "--split random allows test sentences that are in training too"
        )
    order = list(range(len(pairs)))
    rng.shuffle(order)
    # A large cluster would leave a held-out set with one subject, so those come last.
    small = max(plan.test // 10, SMALL_CLUSTER)
    drawn = (clusters[index] for index in order if index in clusters)
    waiting = sorted(drawn, key=lambda cluster: max(len(cluster), small))
    homes: dict[int, str] = {}
    for name, size in (("test", plan.test), ("valid", plan.valid)):
        taken: list[int] = []
        for cluster in waiting[: -2 if name == "test" else -1]:  # one stays for each later set
            if len(taken) + len(cluster) <= size:
                taken += cluster
        smallest = min(waiting, key=len)
        homes |= dict.fromkeys(taken or smallest, name)
        waiting = [cluster for cluster in waiting if cluster[0] not in homes]
    sets = ([pairs[i] for i in order if homes.get(i, "train") == name] for name in Splits._fields)
    return Splits(*sets)


def side_by_side(first: Splits, second: Splits) -> Splits:
    """The sentences of two languages as sources and targets. In each set the shorter repeats."""
    sets = []
    for sides in zip(first, second, strict=True):
        sentences = (cycle(pair.source for pair in side) for side in sides)
        sets.append(list(islice(map(Pair, *sentences), max(map(len, sides)))))
    return Splits(*sets)


def take_whole_clusters(
    pairs: Sequence[Pair], count: int, rng: random.Random
) -> tuple[list[Pair], list[Pair]]:
    """Up to ``count`` pairs, and the others, such that no sentence is on both sides."""
    clusters = linked_clusters(pairs)
    rng.shuffle(clusters)
    taken: set[int] = set()
    for cluster in clusters:
        if len(taken) + len(cluster) <= count:
            taken.update(cluster)
    return (
        [pair for index, pair in enumerate(pairs) if index in taken],
        [pair for index, pair in enumerate(pairs) if index not in taken],
    )


def linked_clusters(pairs: Sequence[Pair]) -> list[list[int]]:
    """Indices of the pairs, grouped so that pairs which share a sentence are together."""
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = parents[parent]
            key = parent
        return key

    keys = [(wording(pair.source), wording(pair.target)) for pair in pairs]
    for source, target in keys:
        parents[root(source)] = root(target)
    clusters = defaultdict(list)
    for index, (source, _) in enumerate(keys):
        clusters[root(source)].append(index)
    return list(clusters.values())


def measure_leakage(train: Sequence[Pair], test: Sequence[Pair]) -> Leakage:
    """Compare sentences ignoring case, spacing and punctuation."""
    seen_pairs = {frozenset(map(wording, pair)) for pair in train}
    seen = set().union(*seen_pairs)
    keys = [(wording(pair.source), wording(pair.target)) for pair in test]
    return Leakage(
        source=100 * sum(source in seen for source, _ in keys) / len(keys),
        target=100 * sum(target in seen for _, target in keys) / len(keys),
        pair=100 * sum(frozenset(key) in seen_pairs for key in keys) / len(keys),
    )
