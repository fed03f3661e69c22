"""Tiny pretrained models with random weights, which transformers itself builds and saves."""

import io
import json
from functools import cache

import sentencepiece
import torch
import transformers
from helpers import SAMPLE, write

from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.tokenizers.gpt2_pieces import ALPHABET
from fairseq_paraphrase.tokenizers.vocabulary import SPECIAL

MERGES = ["h e", "Ġ t", "Ġt he", "e r", "Ġ h", "o w", "Ġh ow"]
PIECES = [*SPECIAL, *(merge.replace(" ", "") for merge in reversed(MERGES)), *ALPHABET, "<mask>"]
SIZES = {"d_model": 16, "init_std": 0.3} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 2, "ffn_dim": 24, "attention_heads": 2}.items()
}


def save_byte_tokenizer(folder):
    write(folder / "vocab.json", json.dumps({piece: i for i, piece in enumerate(PIECES)}))
    write(folder / "merges.txt", "\n".join(["#version: 0.2", *MERGES, ""]))


def save_bart(folder, seed=1, kind=transformers.BartForConditionalGeneration, **settings):
    torch.manual_seed(seed)
    settings = {"vocab_size": len(PIECES), **SIZES, **settings}
    kind(transformers.BartConfig(**settings)).save_pretrained(folder)
    save_byte_tokenizer(folder)
    return folder


def save_t5(folder, **settings):
    sizes = {"d_model": 16, "d_kv": 12, "d_ff": 24, "num_layers": 2, "num_heads": 2}
    torch.manual_seed(1)
    config = transformers.T5Config(vocab_size=128, decoder_start_token_id=0, **sizes, **settings)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    (folder / "spiece.model").write_bytes(learnt_pieces())
    return folder


@cache
def learnt_pieces(upper=False, size=120):
    lines = [*read_lines(SAMPLE), "Please Send X0123456789."]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(it.upper() if upper else it for it in lines),
        model_writer=(model := io.BytesIO()),
        vocab_size=size,
        required_chars="0123456789.PSX",
        minloglevel=2,
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
    )
    return model.getvalue()


def pieces_of(model):
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    return [(processor.id_to_piece(it), processor.get_score(it)) for it in range(len(processor))]


def save_pegasus(folder):
    tokenizer = transformers.PegasusTokenizer(vocab=pieces_of(learnt_pieces()))
    tokenizer.save_pretrained(folder)
    torch.manual_seed(1)
    config = transformers.PegasusConfig(vocab_size=len(tokenizer), **SIZES)
    transformers.PegasusForConditionalGeneration(config).save_pretrained(folder)
    return folder


def save_marian(folder, back=False, separate=False):
    """It translates into capitals, or ``back``. As in opus-mt, the last token is the padding."""
    folder.mkdir()
    models = [learnt_pieces(), learnt_pieces(upper=True, size=110)][:: -1 if back else 1]
    sides = [[piece for piece, _ in pieces_of(it)[1:]] for it in models]
    lists = [
        [*dict.fromkeys(it), "<pad>"] for it in (sides if separate else [sides[0] + sides[1]] * 2)
    ]
    if separate:  # Marian has one id for the padding of both sides
        lists = [["<pad>", *it[:-1]] for it in lists]
    paths = [folder / it for it in ("source.spm", "target.spm", "vocab.json", "target_vocab.json")]
    tables = [json.dumps({piece: i for i, piece in enumerate(it)}).encode() for it in lists]
    for path, content in zip(paths, models + tables, strict=True):
        path.write_bytes(content)
    tokenizer = transformers.MarianTokenizer(*map(str, paths), separate_vocabs=separate)
    tokenizer.save_pretrained(folder)
    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    config = transformers.MarianConfig(
        **{"vocab_size": len(lists[0]), "decoder_vocab_size": len(lists[1]), **SIZES},
        **{"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": end},
        share_encoder_decoder_embeddings=not separate,
        activation_function="swish",
    )
    torch.manual_seed(1 + back)
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_()
    model.save_pretrained(folder)
    return folder


def save_chat_model(folder):
    folder.mkdir()
    save_byte_tokenizer(folder)
    tokenizer = transformers.GPT2Tokenizer.from_pretrained(folder, eos_token="</s>")
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|turn|>"]})
    tokenizer.chat_template = (
        "{% for it in messages %}<|turn|>{{ it.role }}\n{{ it.content }}</s>{% endfor %}"
        "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
    )
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.3}
    torch.manual_seed(1)
    config = transformers.LlamaConfig(vocab_size=len(tokenizer) + 3, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder
