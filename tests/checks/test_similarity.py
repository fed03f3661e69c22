"""The meaning score and its filter, with a bag of words as the sentence embedding."""

import json

import pytest
from helpers import write
from sentence_transformers import SentenceTransformer, models

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.checks.similarity import Meaning

QUESTION = "Where can I sell my old scooter?"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("bag"))
    words = ["sell", "buy", "buyer", "old", "used", "scooter"]
    SentenceTransformer(modules=[models.BoW(words)]).save(folder, create_model_card=False)
    return folder


def test_evaluate_adds_the_mean_cosine_of_outputs_and_of_references(bag, tmp_path, command):
    texts = {
        "source": "sell old\nbuy\n",
        "reference": "sell used\nbuy\n",
        "hypothesis": "buy\nbuy\n",
    }
    flags = [f"--{name}={write(tmp_path / name, text)}" for name, text in texts.items()]
    assert "meaning" not in json.loads(command("evaluate", *flags, "--json").out)
    flags += ["--meaning", "--meaning-model", bag]
    scores = json.loads(command("evaluate", *flags, "--json").out)
    assert (scores["meaning"], scores["reference_meaning"]) == (0.5, 0.75)
    assert "Meaning: system 0.500, references 0.750" in command("evaluate", *flags).out


def test_the_filter_drops_what_scores_lower(bag, pairs_run, command):
    def cosines(*flags):
        model = ["--model", pairs_run.folder, "--meaning-model", bag, "--no-check"]
        outputs = command("generate", *model, "-n", 4, *flags, QUESTION).out.strip().split("\n")
        assert QUESTION not in outputs
        return Meaning(bag)([QUESTION] * len(outputs), outputs)

    assert min(cosines()) < 0.8 <= min(cosines("--min-meaning", 0.8))


def test_a_missing_model_is_named(pairs_run, tmp_path):
    paraphraser = Paraphraser.load(pairs_run.folder, meaning_model=tmp_path, check=False)
    assert not paraphraser.paraphrase(QUESTION)[0].unchanged
    with pytest.raises(InputError, match="no sentence-embedding model"):
        paraphraser.paraphrase(QUESTION, min_meaning=0.5)
