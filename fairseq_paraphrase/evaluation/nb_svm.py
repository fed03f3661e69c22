"""The NB-SVM of Wang and Manning (2012), on word n-grams up to three."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import LinearSVC

from fairseq_paraphrase.evaluation.words import words_and_marks

BETA = 0.25  # how far the SVM's weights are trusted over those of naive Bayes


def log_count_ratio(features: Any, positive: np.ndarray) -> np.ndarray:
    """Their equation 2, with a smoothing of 1."""
    p, q = (1 + np.asarray(features[rows].sum(axis=0)).ravel() for rows in (positive, ~positive))
    return np.asarray(np.log((p / p.sum()) / (q / q.sum())))


def classify(texts: Sequence[str], labels: Sequence[str], unseen: Sequence[str]) -> np.ndarray:
    """Train, and label ``unseen``. More than two classes are taken one against the rest."""
    ngrams = CountVectorizer(
        tokenizer=words_and_marks, token_pattern=None, ngram_range=(1, 3), binary=True
    )
    train, test = ngrams.fit_transform(texts), ngrams.transform(unseen)
    classes = np.unique(labels)

    def margins(label: str) -> np.ndarray:
        positive = np.array(labels) == label
        ratio = log_count_ratio(train, positive)
        svm = LinearSVC(dual=True, random_state=1, max_iter=5000)
        svm.fit(train.multiply(ratio).tocsr(), positive)
        weights = (1 - BETA) * np.abs(svm.coef_[0]).mean() + BETA * svm.coef_[0]  # equation 4
        return np.asarray(test @ (ratio * weights) + BETA * svm.intercept_[0])

    if len(classes) == 2:
        return classes[(margins(classes[1]) > 0).astype(int)]
    return classes[np.argmax([margins(label) for label in classes], axis=0)]
