"""Paraphrase generation for fairseq.

This file imports nothing, so that commands which need no model start without torch.
``--user-dir fairseq_paraphrase`` or ``import fairseq_paraphrase.plugin`` registers the plugin.
"""

__version__ = "0.1.0"
