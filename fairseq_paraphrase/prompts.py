"""The text that some models read around each sentence, such as ``paraphrase: {}``."""

from fairseq_paraphrase.errors import InputError

SLOT = "{}"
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
