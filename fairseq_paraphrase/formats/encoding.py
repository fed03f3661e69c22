"""Which encoding a file has. chardet decides."""

import logging
from pathlib import Path

from fairseq_paraphrase.errors import InputError

logger = logging.getLogger(__name__)

# What editors and spreadsheets save. Short files are mistaken less often without the rare ones.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5", "euc-jp", "koi8-r", "mac-roman"),
)
UNPACK_OR_EXPORT = "unpack it, or save it as CSV or plain text"


def detect_encoding(sample: bytes, name: Path) -> str:
    import chardet  # slow to import

    found = chardet.detect(
        sample, include_encodings=ENCODINGS, max_bytes=len(sample) + 1, compat_names=False
    )
    encoding, kind = found["encoding"] or "ascii", found["mime_type"]
    if not found["encoding"] and b"\0" in sample and kind != "application/octet-stream":
        raise InputError(f"{name}: is not text but {kind}; {UNPACK_OR_EXPORT}")
    if encoding.startswith("utf"):
        return encoding
    if sample.isascii() or encoding == "ascii":
        return "utf-8"  # which the rest of the file may need
    refuse_damaged_utf8(sample, name)
    logger.warning("%s is not UTF-8; reading it as %s", name, encoding)
    return encoding


def refuse_damaged_utf8(sample: bytes, name: Path) -> None:
    """Any other encoding would garble all of a UTF-8 file for the sake of a few stray bytes."""
    text = sample.decode(errors="replace")
    if 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
        cause = "not utf-8 text, though most of the file is; correct the line, or use --encoding"
        raise InputError.at(name, text.count("\n", 0, text.find("\ufffd")) + 1, cause)
