"""Translation without parallel text, on a cipher whose answers are known."""

from argparse import Namespace

import numpy as np
import pytest
import torch
import transformers
from helpers import PLUGIN, build_run, decoded, logged, run
from tiny_bases import save_bart
from toy_language import cipher, sentences

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.criterions.back_translation_loss import Exercise, exercise_nll
from fairseq_paraphrase.data.two_languages import word_by_word
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.formats.text import read_lines, write_lines
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.tasks.unsupervised_translation import denoising_weight
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.vectors import load_vectors
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, UNK

TASK = [*PLUGIN[:2], "--task", "unsupervised_translation"]
UPDATES = 150


def arguments(data, *flags):
    recipe = "--arch unsupervised_transformer_tiny --criterion back_translation_loss --lr 0.005"
    recipe += " --optimizer adam --max-tokens 300 --num-workers 0 --log-format json"
    return [data / "bin", *TASK, *recipe.split(), *flags]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    plain, ciphered = sentences(1500, seed=1), sentences(1200, seed=2)
    ciphered = [cipher(it) for it in ciphered if it not in plain]
    test = [it for it in sentences(60, seed=3) if it not in plain and cipher(it) not in ciphered]
    for name, lines in {"a": plain, "b": ciphered, "x": test, "y": map(cipher, test)}.items():
        write_lines(folder / name, lines)
    a, b, x, y, data, pairs = (str(folder / it) for it in ("a", "b", "x", "y", "data", "pairs"))
    main(
        ["prepare", a, b, "--two-languages", "--vocab-size", "600", "--split=random", "--out", data]
    )
    main(["prepare", x, y, "--tokenizer", data, "--split=random", "--out", pairs])
    return folder


@pytest.fixture(scope="module")
def trained(toy):
    flags = ["--max-update", UPDATES, "--save-dir", toy, "--no-epoch-checkpoints"]
    flags += ["--validate-interval", 99, "--save-interval", 99, "--back-translation-from", 30]
    # At a constant rate the loss jumps about to the end, and the result would hang on the seed.
    flags += ["--lr-scheduler", "polynomial_decay", "--total-num-update", UPDATES, "--lr", 0.008]
    log = run("fairseq-train", *arguments(toy / "data", *flags)).stdout
    return Namespace(checkpoint=toy / "checkpoint_last.pt", log=log)


@pytest.mark.parametrize(("source", "target"), [("src", "tgt"), ("tgt", "src")])
def test_it_learns_the_cipher_without_seeing_a_pair(toy, trained, source, target):
    flags = ["--path", trained.checkpoint, "-s", source, "-t", target, "--gen-subset", "train"]
    outputs = decoded(run("fairseq-generate", toy / "pairs/bin", *TASK, *flags, "--beam", 1).stdout)
    answers = read_lines(toy / f"pairs/text/train.{target}")
    assert np.mean([outputs[number] == it for number, it in enumerate(answers)]) > 0.8


def test_validation_tells_a_round_trip_from_a_copy(trained):
    plain = sentences(200, seed=4)
    true_overlap = bleu_from(bleu_statistics(list(map(cipher, plain)), [plain]))
    (scores,) = logged(trained.log, "valid")
    assert float(scores["round_trip_bleu"]) > 80
    assert float(scores["source_bleu"]) == pytest.approx(true_overlap, abs=5)


def test_the_exported_model_goes_there_and_back(trained, tmp_path, command):
    command("export", trained.checkpoint, "--out", tmp_path, "--pivots", 3)
    assert load_engine(tmp_path, None).trip.pivots == 3
    text, other = "my loyal dog barks and the green frog croaks near pond", sentences(1, seed=9)[0]
    assert load_engine(tmp_path, None).sample([text], temperature=0, seed=1) == [text]
    same, different = Paraphraser.load(tmp_path, check=False).score([(text, text), (text, other)])
    assert same.forward > -2 > -10 > different.forward


def test_an_exercise_is_scored_under_the_tag_of_its_language(toy):
    task, model, _ = build_run(arguments(toy / "data"))
    task.load_dataset("valid")
    batch = task.dataset("valid").collater([task.dataset("valid")[index] for index in (0, -1)])
    source, target = batch["net_input"]["src_tokens"], batch["target"]
    losses = []
    for language in (0, 1):
        model.write_in(language)
        network = model.as_network()
        (features,) = network.features(source, [batch["net_input"]["prev_output_tokens"]])
        logits = network.output(features).transpose(1, 2)
        fast = torch.nn.functional.cross_entropy(logits, target, ignore_index=PAD, reduction="sum")
        model.write_in(1 - language)
        losses.append(exercise_nll(model.eval(), Exercise("", 1, source, target, language)).item())
        assert fast.item() == pytest.approx(losses[-1], rel=1e-4)
    assert losses[0] != pytest.approx(losses[1], rel=1e-3)


def test_parallel_files_are_not_read_as_pairs(toy):
    task, _, _ = build_run(arguments(toy / "pairs"))
    task.load_dataset("train")
    items = [task.dataset("train")[index] for index in range(len(task.dataset("train")))]
    texts = [[task.to_text(it[side][None])[0] for side in ("source", "target")] for it in items]
    assert sorted(x for x, _ in texts) == sorted(read_lines(toy / "pairs/text/train.src"))
    assert np.mean([cipher(x) == y for x, y in texts]) < 0.3


def test_word_by_word_draws_among_the_near_tokens_of_the_other_language():
    table = torch.eye(9)
    table[6], table[7], table[8] = table[4] + 0.1, table[4] + 0.12, table[5] + 0.1
    barred = torch.arange(9) < 6
    batch = torch.tensor([[4, 5, 8, UNK, EOS, PAD]] * 50)
    found = word_by_word(batch, table, barred, np.random.default_rng(1))
    assert set(map(tuple, found.tolist())) == {(it, 8, 8, UNK, EOS, PAD) for it in (6, 7)}


def test_word_by_word_replaces_denoising_only_until_back_translation(toy):
    flags = "--word-by-word", "--back-translation-from", 5
    task, model, _ = build_run(arguments(toy / "data", *flags))
    task.load_dataset("train")
    batch = task.dataset("train").collater([task.dataset("train")[index] for index in range(9)])
    for updates, barred in ((4, 1), (5, 0)):
        first = task.exercises(batch, model.train(), updates, 1.0)[0].source
        assert not task.foreign[barred][first[first > UNK]].any()
        assert task.foreign[1 - barred][first[first > UNK]].any()


def test_word_by_word_without_an_end_is_refused(toy):
    with pytest.raises(SystemExit, match="needs --back-translation-from"):
        build_run(arguments(toy / "data", "--word-by-word"))


def test_denoising_fades_to_a_tenth():
    weights = [denoising_weight(updates, 100) for updates in (-5, 0, 50, 100, 999)]
    assert weights == pytest.approx([1, 1, 0.55, 0.1, 0.1])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--arch", "transformer_tiny"], "needs --arch unsupervised_transformer"),
        (["--criterion", "cross_entropy"], "needs --criterion back_translation_loss"),
        (["--word-blank", "1"], "--word-blank must be"),
        (["--train-subset", "more"], "holds no more set in both src and tgt"),
    ],
)
def test_impossible_flags_are_refused(toy, flags, message):
    with pytest.raises(SystemExit, match=message):
        build_run(arguments(toy / "data", *flags))


def save_bilingual_bert(folder):
    """A word and its cipher have one vector, but for a large step that marks the language."""
    plain = sorted({word for it in sentences(200, seed=1) for word in it.split()})
    words = list(dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *plain, *map(cipher, plain)]))
    folder.mkdir()
    write_lines(folder / "vocab.txt", words)
    torch.manual_seed(1)
    sizes = {"hidden_size": 96, "intermediate_size": 32, "num_hidden_layers": 3}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes))
    table = model.embeddings.word_embeddings.weight.data.normal_()
    step = torch.randn(96) / 2
    for word in plain:
        if cipher(word) != word:
            table[words.index(cipher(word))] = table[words.index(word)] + step
    model.save_pretrained(folder)
    return [it for it in plain if cipher(it) != it]


def test_a_multilingual_encoder_puts_translations_side_by_side(toy, tmp_path, command):
    words = save_bilingual_bert(tmp_path / "bert")
    flags = "--two-languages", "--vocab-size", 600, "--split=random", "--out", tmp_path / "data"
    command("prepare", toy / "a", toy / "b", *flags, "--pretrained", tmp_path / "bert")
    folder = tmp_path / "data/bin/tokenizer"
    pieces, vectors = Tokenizer.load(folder).pieces.vocabulary, load_vectors(folder)
    for word in words:
        own, translation = (vectors[pieces.index(f"\u2581{it}")] for it in (word, cipher(word)))
        assert pieces[np.argsort(vectors @ own)[-2]] == f"\u2581{cipher(word)}"
        assert own @ translation > 0.75 * (own @ own)


def test_a_model_that_is_no_encoder_is_refused(toy, tmp_path, fails):
    save_bart(tmp_path / "bart")
    flags = "--two-languages", "--pretrained", tmp_path / "bart", "--split=random"
    message = fails("prepare", toy / "a", toy / "b", *flags, "--out", tmp_path / "data")
    assert "is no encoder like BERT" in message
    assert not (tmp_path / "data").exists()
