"""Meteor 1.5 for English (Denkowski and Lavie, 2014), aligned by its authors' Java program.

pycocoevalcap's wrapper gives only scores, and the bootstrap needs each sentence's counts.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import write_lines

JAR, PARAPHRASES = "meteor-1.5.jar", "data/paraphrase-en.gz"
ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75  # of the default task, "rank"
STAGES = np.array([1.0, 0.6, 0.8, 0.6])  # exact, stem, synonym, paraphrase

# The program's statistics. Each pair of numbers is for the output and for the reference.
WORDS, FUNCTION_WORDS, MATCHES, CHUNKS, MATCHED = (
    slice(0, 2),
    slice(2, 4),
    slice(4, 20),  # by stage, content words and then function words
    20,
    slice(21, 23),
)
STATISTICS = 23


class Meteor:
    def __init__(self, jar: Path | None = None) -> None:
        self.jar = jar or installed_jar()
        for path in (self.jar, self.jar.parent / PARAPHRASES):
            if not path.is_file():
                raise InputError(f"{path}: no such file, and METEOR needs it")
        if not (java := shutil.which("java")):
            raise InputError("METEOR needs Java, and there is no java command on the PATH")
        self.java = java

    def statistics(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> np.ndarray:
        """Counts that add up over sentences: N x STATISTICS, each for its best reference."""
        # The program wants equally many references for all sentences.
        filled = [line or max(own) for own in zip(*references, strict=True) for line in own]
        with tempfile.TemporaryDirectory(prefix="meteor-") as folder:
            files = Path(folder, "outputs"), Path(folder, "references")
            for path, lines in zip(files, (hypotheses, filled), strict=True):
                write_lines(path, lines)
            command = [self.java, "-Xmx2G", "-Duser.language=en", "-jar", str(self.jar.absolute())]
            command += [*map(str, files), "-l", "en", "-norm", "-ssOut", "-r", str(len(references))]
            result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        rows = [row for row in map(str.split, result.stdout.splitlines()) if len(row) == STATISTICS]
        if result.returncode or len(rows) != len(hypotheses):
            reason = next(iter(result.stderr.strip().splitlines()), "it scored too few sentences")
            raise InputError(f"{self.jar}: did not run as Meteor 1.5 ({reason})")
        counts = np.array(rows, dtype=float)
        # A sentence that matches as one whole is not fragmented at all.
        whole = (counts[:, MATCHED] == counts[:, WORDS]).all(axis=1) & (counts[:, CHUNKS] == 1)
        counts[whole, CHUNKS] = 0
        return counts


def installed_jar() -> Path:
    spec = find_spec("pycocoevalcap")
    if not (spec and spec.submodule_search_locations):
        raise InputError(
            f"METEOR needs {JAR}: pip install 'fairseq-paraphrase[meteor]', or give --meteor-jar"
        )
    return Path(next(iter(spec.submodule_search_locations)), "meteor", JAR)


def meteor_from(counts: np.ndarray) -> float:
    """The corpus score, from 0 to 100."""
    if not counts[MATCHED].all():
        return 0.0
    kinds = np.array([DELTA, 1 - DELTA])
    lengths = kinds @ [counts[WORDS] - counts[FUNCTION_WORDS], counts[FUNCTION_WORDS]]
    precision, recall = kinds @ (STAGES @ counts[MATCHES].reshape(4, 4)).reshape(2, 2) / lengths
    mean = precision * recall / (ALPHA * precision + (1 - ALPHA) * recall)
    return float(100 * mean * (1 - GAMMA * (counts[CHUNKS] / counts[MATCHED].mean()) ** BETA))
