"""Further training pairs that follow from the given ones, and from no other text."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from fairseq.data import ConcatDataset, LanguagePairDataset

from fairseq_paraphrase.data.views import Reordered

Link = tuple[int, int]  # a source and a target; of N pairs, the sources are sentences 0 to N - 1


def more_links(sentences: Sequence[Hashable], both_ways: bool, neighbours: int) -> list[Link]:
    """The given pairs, and then new ones. ``sentences`` holds all sources, then all targets.

    Each sentence gains up to ``neighbours`` targets among its paraphrases' paraphrases. Longer
    chains drift in meaning.
    """
    first: dict[Hashable, int] = {}
    ids = [first.setdefault(sentence, index) for index, sentence in enumerate(sentences)]
    given = list(zip(ids[: len(ids) // 2], ids[len(ids) // 2 :], strict=True))
    new = [(target, source) for source, target in given] if both_ways else []
    linked: dict[int, set[int]] = defaultdict(set)
    for source, target in given:
        linked[source].add(target)
        linked[target].add(source)
    partners, rng = {own: sorted(others) for own, others in linked.items()}, random.Random(1)
    for own, others in partners.items():
        # Two steps at random, a few times over, so that a huge cluster costs no more than a small.
        reached = (rng.choice(partners[rng.choice(others)]) for _ in range(4 * neighbours))
        fresh = dict.fromkeys(it for it in reached if it != own and it not in linked[own])
        new += [(own, other) for other in list(fresh)[:neighbours]]
    known = set(given)
    return given + [link for link in dict.fromkeys(new) if link not in known]


def with_more_pairs(pairs: Any, both_ways: bool, neighbours: int) -> LanguagePairDataset:
    sides = (pairs.src, pairs.tgt)
    sentences = [side[index].numpy().tobytes() for side in sides for index in range(len(pairs))]
    links = more_links(sentences, both_ways, neighbours)
    source, target = (Reordered(ConcatDataset(sides), side) for side in np.array(links).T)
    parts = (source, source.sizes, pairs.src_dict, target, target.sizes, pairs.tgt_dict)
    return LanguagePairDataset(*parts, left_pad_source=pairs.left_pad_source)
