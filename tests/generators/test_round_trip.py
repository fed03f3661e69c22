"""Two stock translation models as one paraphraser."""

import io
import json
import math
import sys
import types
from argparse import Namespace

import pytest
import sentencepiece
import torch
from helpers import PLUGIN, run, write
from sacremoses import MosesTokenizer
from toy_language import SYNONYM, cipher, sentences

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.formats.text import read_lines, write_lines
from fairseq_paraphrase.generators.native.steering import Steering
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.tokenizers.fastbpe_pieces import FastBpePieces

TEXT = "my loyal dog barks and the green frog croaks near pond"
TINY = "--arch transformer --optimizer adam --lr 0.005 --dropout 0 --max-tokens 500 --num-workers 0"
TINY += " --disable-validation --no-epoch-checkpoints --save-interval 99" + "".join(
    f" --{part}-embed-dim 32 --{part}-ffn-embed-dim 32 --{part}-layers 1 --{part}-attention-heads 2"
    f" --{part}-normalize-before"
    for part in ("encoder", "decoder")
)


def translators(data, folder, updates, languages=("src", "tgt")):
    for source, target in (languages, languages[::-1]):
        flags = ["-s", source, "-t", target, "--max-update", updates, "--save-dir", folder / source]
        run("fairseq-train", data, *PLUGIN[:2], *TINY.split(), *flags)
    return [folder / language / "checkpoint_last.pt" for language in languages]


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    folder, plain = tmp_path_factory.mktemp("trip"), sentences(2000, seed=1, synonyms=True)
    write_lines(folder / "a", plain)
    write_lines(folder / "b", map(cipher, plain))
    a, b, data, model = (str(folder / name) for name in ("a", "b", "data", "model"))
    main(["prepare", a, b, "--vocab-size", "600", "--out", data])
    checkpoints = translators(folder / "data" / "bin", folder, updates=220)
    main(["round-trip", *map(str, checkpoints), "--out", model, "--pivots", "3"])
    return Namespace(checkpoints=checkpoints, folder=folder / "model", data=folder / "data")


def test_words_with_one_translation_become_each_others_paraphrases(trip):
    found = Paraphraser.load(trip.folder, check=False).paraphrase(TEXT, n=2)
    assert found.shortfall == 0
    for result in found:
        assert " ".join(SYNONYM.get(word, word) for word in result.text.split()) == TEXT
    (kept,) = Paraphraser.load(trip.folder, check=False).paraphrase(TEXT, keep=["dog"])
    assert kept.text == TEXT.replace("frog", "toad")


def test_the_probability_is_the_sum_over_the_pivots(trip):
    engine, target = load_engine(trip.folder, "cpu"), TEXT.replace("dog", "hound")
    with torch.inference_mode():
        (pivots,) = engine.search_pivots([engine.encode(TEXT)])
        rows, targets = torch.arange(3), [engine.encode(target)] * 3
        back, _ = engine.generator_scores(engine.pad(pivots.tokens, left=True), rows, targets)
    assert engine.decode(pivots.tokens[0]) == cipher(TEXT)
    assert sum(map(math.exp, pivots.weights)) == pytest.approx(1)
    expected = sum(math.exp(w + p) for w, p in zip(pivots.weights, back.tolist(), strict=True))
    assert engine.log_probabilities([(TEXT, target)])[0].total == pytest.approx(
        math.log(expected), abs=1e-4
    )


def test_the_search_finds_outputs_with_the_probability_that_scoring_gives(trip):
    engine = load_engine(trip.folder, "cpu")
    # Unlike the training text, so that the pivots disagree; and of lengths that end at other steps.
    sources = [engine.encode(it) for it in ("frog dog", TEXT, "jet near yard stirs while")] * 6
    steering = Steering(torch.zeros(4, len(engine.dictionary)), [()] * len(sources))
    with torch.inference_mode():
        found = engine.search(sources, steering, 4, [len(it) + 9 for it in sources])
    assert sorted(engine.known[sources[0]].weights)[1] > -3
    pairs = [(x, it.tokens) for x, own in zip(sources, found, strict=True) for it in own]
    expected = [it.per_token for it in engine.score_tokens(pairs)]
    assert [it.score for own in found for it in own] == pytest.approx(expected, abs=1e-3)


def test_the_evaluations_take_it_like_any_model(trip, tmp_path, command):
    texts = sorted(set(sentences(130, seed=5)))
    write_lines(tmp_path / "a", texts)
    write_lines(tmp_path / "b", (it.replace("dog", "hound").replace("car", "auto") for it in texts))
    flags = ["--model", trip.folder, "--translations", tmp_path / "a", tmp_path / "b", "--json"]
    ranked = json.loads(command("evaluate-identification", *flags, "--sentences", 3).out)
    assert ranked["ranking_total"]["model"] > 95
    generated = json.loads(command("evaluate-generation", *flags, "--source-bleu", 30).out)
    engine = load_engine(trip.folder, None)
    cold, found, hot = (
        bleu_from(bleu_statistics(engine.sample(texts, it, 1), [texts]))
        for it in (0, generated["temperature"], 5)
    )
    assert cold > 45 > found > 15 > hot
    assert not engine.has_fixed_latent


def as_in_fairseq_0_9(path, monkeypatch):
    """One namespace, pickled meters, and one matrix for an attention's three projections."""
    state, meters = torch.load(path), types.ModuleType("fairseq.meters")
    meters.AverageMeter = type("AverageMeter", (), {"__module__": "fairseq.meters"})
    weights = dict(state["model"])
    for name in [it for it in weights if ".q_proj." in it]:
        parts = [weights.pop(name.replace("q_proj", f"{it}_proj")) for it in "qkv"]
        weights[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    old = {"args": state["cfg"]["model"], "model": weights}
    old["extra_state"] = {"train_meters": {"loss": meters.AverageMeter()}}
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fairseq.meters", meters)
        torch.save(old, path.with_name("old.pt"), _use_new_zipfile_serialization=False)
    return path.with_name("old.pt")


def test_old_checkpoints_give_the_same_model(trip, tmp_path, command, monkeypatch):
    old = [as_in_fairseq_0_9(path, monkeypatch) for path in trip.checkpoints]
    command("round-trip", *old, "--out", tmp_path, "--pivots", 3)
    first, second = (
        Paraphraser.load(it, check=False).score([(TEXT, TEXT)]) for it in (trip.folder, tmp_path)
    )
    assert first == second


def as_fairseq_splits(lines, language):
    moses = MosesTokenizer(language)
    return [moses.tokenize(it, aggressive_dash_splits=True, return_str=True) for it in lines]


def test_a_users_own_subwords_and_dictionaries_tokenise_as_in_training(
    data, tmp_path, command, fails
):
    """English in fastBPE's pieces, and the pivot in sentencepiece's with its usual settings."""
    english = read_lines(data / "text/train.src")
    pivot = [line[::-1] for line in english]
    split = as_fairseq_splits(english, "en")
    (codes := FastBpePieces.learn(split, 300)).save(tmp_path)
    train = sentencepiece.SentencePieceTrainer.train
    train(sentence_iterator=iter(pivot), model_writer=(spm := io.BytesIO()), vocab_size=120)
    (tmp_path / "spm").write_bytes(spm.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=spm.getvalue())
    tokens = {
        "en": [codes.split(line) for line in split],
        "xx": [pieces.encode(line, out_type=str) for line in as_fairseq_splits(pivot, "de")],
    }
    for language, lines in tokens.items():
        write_lines(tmp_path / f"train.{language}", map(" ".join, lines))
    flags = [
        "--trainpref",
        tmp_path / "train",
        "-s",
        "en",
        "-t",
        "xx",
        "--destdir",
        tmp_path / "bin",
    ]
    run("fairseq-preprocess", *flags)
    both = translators(tmp_path / "bin", tmp_path, updates=1, languages=("en", "xx"))
    make = ["round-trip", *both, "--out", tmp_path / "model", "--moses", "en", "de", "--subwords"]
    assert "spm: makes only" in fails(*make, tmp_path / "spm", tmp_path / "codes")
    assert "codes: makes only" in fails(*make, tmp_path / "codes")
    command(*make, tmp_path / "codes", tmp_path / "spm")

    engine = load_engine(tmp_path / "model", None)
    sides = [engine.trip.source, engine.language, engine.trip.written, engine.trip.read]
    for side, name, texts in zip(
        sides, ["en", "en", "xx", "xx"], [english] * 2 + [pivot] * 2, strict=True
    ):
        assert [side.tokenizer.encode(it).split() for it in texts] == tokens[name]
    assert [engine.decode([*engine.encode(it), 2]) for it in english] == english
    assert engine.trip.read.decode([*engine.trip.read.encode("olleh"), 2, 1]) == "olleh"
    assert (
        Paraphraser.load(tmp_path / "model", check=False)
        .score([(english[0], english[1])])[0]
        .forward
        < 0
    )


def test_what_cannot_make_a_round_trip_is_refused(trip, text_run, tmp_path, fails):
    (there, back), out = trip.checkpoints, ["--out", tmp_path / "model"]
    ours = text_run.folder.with_suffix(".training") / "checkpoint_last.pt"
    assert "translates the same way" in fails("round-trip", there, there, *out)
    assert "--task translation" in fails("round-trip", there, ours, *out)
    assert "name their folder with --data" in fails(
        "round-trip", there, back, *out, "--data", tmp_path
    )
    write(tmp_path / "empty", "")
    assert "holds no codes" in fails(
        "round-trip", there, back, *out, "--subwords", tmp_path / "empty"
    )
    assert not (tmp_path / "model").exists()
