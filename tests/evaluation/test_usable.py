"""evaluate --usable, with judges that are tables, tiny random models, or the real ones."""

import json

import pytest
import torch
import transformers
from helpers import write
from tiny_bases import PIECES, save_bart, save_byte_tokenizer

from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.evaluation import usable
from fairseq_paraphrase.evaluation.judges import FluencyJudge
from fairseq_paraphrase.evaluation.usable import Grade, Judges

SOURCE = "Please send 2 boxes of paper to the office on the first floor by noon."
OUTPUTS = {
    "Could you deliver 2 boxes of paper to the first-floor office by midday?": Grade.USABLE,
    "Kindly send 2 boxes of paper to the office on the first floor by noon.": Grade.TOO_CLOSE,
    "please send 2 boxes of paper to the office on the first floor by noon": Grade.UNCHANGED,
    "Could you deliver 3 boxes of paper to the first-floor office by midday?": Grade.BROKEN,
    "Please send 2 boxes.": Grade.BROKEN,
    "Please send 2 boxes of paper and a piano to the first-floor office by noon.": Grade.BROKEN,
    "Noon by floor send please of 2 paper first boxes office on to.": Grade.BROKEN,
    "": Grade.BROKEN,
}


def flags_for(folder, outputs):
    source = write(folder / "source", f"{SOURCE}\n" * len(outputs))
    hypothesis = write(folder / "outputs", "".join(f"{it}\n" for it in outputs))
    return ["evaluate", "--usable", "--source", source, "--hypothesis", hypothesis]


@pytest.fixture
def tables(monkeypatch):
    def entailment(pairs):
        return [float(all(w in x for w in ("paper", "piano") if w in y)) for x, y in pairs]

    judges = Judges(
        entailment, lambda texts: [9.0 * it.startswith("Noon") for it in texts], "tables"
    )
    monkeypatch.setattr(Judges, "load", lambda *_: judges)
    return judges


def test_each_output_gets_its_grade(tables):
    assert usable.grades([SOURCE] * 8, list(OUTPUTS), tables) == list(OUTPUTS.values())


def test_the_shares_stand_beside_copying_and_need_no_references(tables, tmp_path, command):
    flags = flags_for(tmp_path, OUTPUTS)
    scores = json.loads(command(*flags, "--json").out)
    assert [scores[grade.value] for grade in Grade] == [12.5, 62.5, 12.5, 12.5]
    assert [scores["copy_baseline"][it] for it in ("usable", "source_bleu")] == [0, 100]
    assert "copy the input" in command(*flags).out
    both = json.loads(command(*flags, "--reference", tmp_path / "source", "--json").out)
    assert (both["usable"], both["source_bleu"]) == (12.5, scores["source_bleu"])
    assert "ibleu" in both


def test_without_usable_references_are_needed(tmp_path, fails):
    flags = [it for it in flags_for(tmp_path, OUTPUTS) if it != "--usable"]
    assert "give --reference, or --usable" in fails(*flags)


def test_the_checks_model_cannot_be_a_judge(tmp_path, fails):
    own = json.loads((ready.ENGLISH / "config.json").read_text())["base"]["name"]
    assert "is the check's own model" in fails(
        *flags_for(tmp_path, OUTPUTS), "--meaning-judge", own
    )


def test_other_models_can_be_the_judges(tmp_path, command, fails):
    config = transformers.GPT2Config(vocab_size=len(PIECES) + 1, n_embd=8, n_layer=1, n_head=1)
    language_model = transformers.GPT2LMHeadModel(config).eval()
    language_model.save_pretrained(tmp_path / "gpt2")
    save_byte_tokenizer(tmp_path / "gpt2")
    judge = FluencyJudge(str(tmp_path / "gpt2"))
    tokens = torch.tensor([[judge.tokenizer.eos_token_id, *judge.tokenizer.encode("how")]])
    expected = language_model(tokens, labels=tokens).loss.item()
    assert judge(["how", SOURCE])[0] == pytest.approx(expected, abs=1e-4)

    kind, flags = transformers.BartForSequenceClassification, flags_for(tmp_path, list(OUTPUTS)[:2])
    flags += ["--fluency-judge", tmp_path / "gpt2", "--meaning-judge", tmp_path / "nli"]
    save_bart(
        tmp_path / "nli", kind=kind, id2label={0: "no", 1: "yes"}, label2id={"no": 0, "yes": 1}
    )
    assert "has no label 'entailment'" in fails(*flags)
    save_bart(tmp_path / "nli", kind=kind, id2label={0: "ENTAILMENT"}, label2id={"ENTAILMENT": 0})
    assert json.loads(command(*flags, "--json").out)["usable"] == 50


@pytest.mark.slow
def test_the_real_judges_agree_with_the_table():
    assert usable.grades([SOURCE] * 8, list(OUTPUTS), Judges.load()) == list(OUTPUTS.values())
