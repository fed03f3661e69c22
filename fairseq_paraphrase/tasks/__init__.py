"""The tasks that fairseq builds by name.

``--user-dir`` imports this folder and ``models``, but no criterion, hence the import below.
"""

import fairseq_paraphrase.plugin  # noqa: F401
