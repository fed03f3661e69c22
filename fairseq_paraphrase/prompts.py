"""The text that some models read around each sentence, such as ``paraphrase: {}``."""

import re

from fairseq_paraphrase.errors import InputError

SLOT = "{}"
LABEL = re.compile(r"(\w+:) *")
# Without the example, a small model answers a question and does not reword it.
CHAT_PROMPT = """Say each text in other words.

Text: Where can I buy a cheap bike?
Paraphrase: Which shops sell bikes at a low price?

Text: {}
Paraphrase:"""


def checked_prompt(prompt: object) -> str:
    if not isinstance(prompt, str) or prompt.count(SLOT) != 1:
        raise InputError(
            f"a prompt must hold {SLOT} once, where the sentence goes, as in 'paraphrase: {SLOT}': "
            f"{prompt!r:.80}"
        )
    return prompt.encode(errors="replace").decode()


def filled(prompt: str, sentence: str) -> str:
    """Other braces are only text."""
    return prompt.replace(SLOT, sentence)


def without_label(output: str, prompt: str, sentence: str) -> str:
    """A model may begin with a label of its prompt, such as "Paraphrase:"."""
    labels = set(LABEL.findall(prompt.lower())) - set(LABEL.findall(sentence.lower()))
    opening = LABEL.match(output)
    return output[opening.end() :] if opening and opening[1].lower() in labels else output
