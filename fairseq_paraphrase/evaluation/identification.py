"""Paraphrase identification after Roy and Grangier (section 4): MRPC, STS and ranking."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.system import System
from fairseq_paraphrase.evaluation.words import word_overlap
from fairseq_paraphrase.formats.benchmarks import RatedPair
from fairseq_paraphrase.formats.text import wording

NON_PARAPHRASES = 100
FOLDS = 5
SUMMARIES = 5  # the leading features: four log-probabilities and a cosine
VECTOR_WEIGHTS = (0.0, 0.01, 0.03, 0.1, 0.3)  # of the hundreds of features after them


def pair_features(system: System, pairs: Sequence[RatedPair]) -> np.ndarray:
    """log P(y|x) and log P(x|y), in total and per token, then the two encodings compared.

    As in the paper, only a model with a latent of a fixed size gets the help of its encodings.
    """
    first, second = [pair.first for pair in pairs], [pair.second for pair in pairs]
    columns = []
    for sides in ((first, second), (second, first)):
        total, tokens = np.array(system.log_probabilities(list(zip(*sides, strict=True)))).T
        columns += [total, total / tokens]
    if not system.has_fixed_latent:
        return np.column_stack(columns)
    u, v = system.features(first), system.features(second)
    cosine = (u * v).sum(axis=1) / (np.linalg.norm(u, axis=1) * np.linalg.norm(v, axis=1) + 1e-12)
    return np.column_stack([*columns, cosine, np.abs(u - v), u * v])


def weigh_vectors(features: np.ndarray, weight: float) -> np.ndarray:
    return np.column_stack([features[:, :SUMMARIES], weight * features[:, SUMMARIES:]])


def fit(estimator: Any, features: np.ndarray, values: np.ndarray) -> Any:
    """Cross-validation on the training set decides how much the long vectors may count."""
    steps = [("scale", StandardScaler()), ("weigh", FunctionTransformer(weigh_vectors))]
    weights = VECTOR_WEIGHTS if features.shape[1] > SUMMARIES else VECTOR_WEIGHTS[:1]
    grid = {"weigh__kw_args": [{"weight": weight} for weight in weights]}
    folds = KFold(FOLDS, shuffle=True, random_state=1)
    search = GridSearchCV(Pipeline([*steps, ("fit", estimator)]), grid, cv=folds)
    return search.fit(features, values)


def predictions(
    system: System, estimator: Any, train: Sequence[RatedPair], test: Sequence[RatedPair]
) -> dict[str, np.ndarray]:
    pairs, values = [*train, *test], np.array([pair.value for pair in train])
    features = {
        "model": pair_features(system, pairs),
        "word_overlap": np.array([[word_overlap(pair.first, pair.second)] for pair in pairs]),
    }
    return {
        name: fit(estimator, rows[: len(train)], values).predict(rows[len(train) :])
        for name, rows in features.items()
    }


def classification_accuracy(
    system: System, train: Sequence[RatedPair], test: Sequence[RatedPair]
) -> dict[str, float]:
    truth = np.array([pair.value for pair in test])
    predicted = predictions(system, LogisticRegression(max_iter=1000), train, test)
    return {name: 100 * float(np.mean(labels == truth)) for name, labels in predicted.items()}


def similarity_correlation(
    system: System, train: Sequence[RatedPair], test: Sequence[RatedPair]
) -> dict[str, float]:
    """Pearson's r times 100. A prediction that never varies has none, and gets 0."""
    truth = [pair.value for pair in test]
    return {
        name: 100 * float(np.corrcoef(values, truth)[0, 1]) if np.ptp(values) else 0.0
        for name, values in predictions(system, Ridge(), train, test).items()
    }


def ranking_pairs(
    groups: Sequence[Sequence[str]], sentences: int | None, seed: int
) -> list[list[tuple[str, str]]]:
    """For each sentence x: (x, a paraphrase), then (x, y') for its non-paraphrases."""
    rng = random.Random(seed)
    queries = [(group, x) for group in groups for x in range(len(group))]
    if sentences and sentences < len(queries):
        queries = rng.sample(queries, sentences)
    pool = list({wording(text): text for group in groups for text in group}.items())
    rows = []
    for group, x in queries:
        own = set(map(wording, group))
        drawn = rng.sample(pool, min(len(pool), NON_PARAPHRASES + len(own)))
        others = [text for key, text in drawn if key not in own][:NON_PARAPHRASES]
        if len(others) < NON_PARAPHRASES:
            raise InputError(f"ranking needs {NON_PARAPHRASES} other sentences, not {len(others)}")
        paraphrase = rng.choice([*group[:x], *group[x + 1 :]])
        rows.append([(group[x], y) for y in (paraphrase, *others)])
    return rows


def share_of_wins(scores: np.ndarray) -> float:
    """How often column 0 beats the other columns of its row, in percent. A tie is half a win."""
    return 50 * float(np.mean(np.sign(scores[:, :1] - scores[:, 1:]) + 1))


def ranking(
    system: System, rows: Sequence[Sequence[tuple[str, str]]]
) -> dict[str, dict[str, float]]:
    pairs = [pair for row in rows for pair in row]
    total, tokens = np.array(system.log_probabilities(pairs)).T.reshape(2, len(rows), -1)
    overlap = share_of_wins(np.array([[word_overlap(*pair) for pair in row] for row in rows]))
    return {
        "ranking_total": {"model": share_of_wins(total), "word_overlap": overlap},
        "ranking_per_token": {"model": share_of_wins(total / tokens), "word_overlap": overlap},
    }
