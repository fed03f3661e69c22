"""Sentences from a small grammar, and their translations into a cipher."""

import codecs
import random

TOPICS = [
    ("dog hound", "barks", "loyal", "yard"),
    ("car auto", "brakes", "rusty", "garage"),
    ("child kid", "giggles", "little", "school"),
    ("boat ship", "drifts", "leaky", "harbour"),
    ("doctor medic", "operates", "tired", "clinic"),
    ("plane jet", "lands", "noisy", "airport"),
    ("cook chef", "stirs", "hungry", "kitchen"),
    ("frog toad", "croaks", "green", "pond"),
]
CIPHERED = {word for nouns, verb, *_ in TOPICS for word in [*nouns.split(), verb]}
SYNONYM = {nouns.split()[1]: nouns.split()[0] for nouns, *_ in TOPICS}


def sentences(count, seed, synonyms=False):
    rng = random.Random(seed)

    def clause():
        nouns, verb, adjective, place = rng.choice(TOPICS)
        noun = rng.choice(nouns.split()) if synonyms else nouns.split()[0]
        words = [rng.choice(["the", "one", "my"]), adjective * (rng.random() < 0.7), noun, verb]
        return " ".join(filter(None, [*words, f"near {place}" * (rng.random() < 0.7)]))

    return [f"{clause()} {rng.choice(['and', 'while'])} {clause()}" for _ in range(count)]


def cipher(sentence):
    """Nouns and verbs are changed, and synonyms become one word."""
    words = (SYNONYM.get(word, word) for word in sentence.split())
    return " ".join(codecs.encode(word, "rot13") if word in CIPHERED else word for word in words)
