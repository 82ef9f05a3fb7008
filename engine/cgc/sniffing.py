"""Tell an artifact by its opening, since the monitor's file names vary. This imports nothing heavy."""

from __future__ import annotations

import os
import re

from elench.engine.cgc.blocks import is_listing
from elench.engine.cgc.calls import FIELDS
from elench.engine.cgc.streams import Stream
from elench.engine.source import InputError, NotText, require_text

TRACE, LOG, SUMMARY, BLOCKS, MANIFEST = "trace", "call log", "event summary", "blocks", "manifest"
_OPENING = 1 << 14
_TRACE = re.compile(r"^[ \t]*(?:(?:inst|data|exce):[ \t]*\[|(?:Initial|start) cycle\b)", re.MULTILINE)
_FIELD = r"[ \t]*\w+=[0-9a-fx:]++[ \t]*"
_DELTAS = re.compile(rf"^(?:{_FIELD},)*?[ \t]*[er]ip=[0-9a-fx]++[ \t]*(?:,{_FIELD})*+,?\r?$", re.MULTILINE | re.I)
# As it is written, or with its keys sorted.
_MANIFEST = re.compile(r'\s*\{\s*"(?:recording"\s*:\s*\d|calls"\s*:\s*\[\s*\{[^}]*"step")')
_CALL = re.compile(rf"<call_log[\s>/]|<(?:{'|'.join(FIELDS)})>\s*<(?:cycle|eip)>")
_RESIM = re.compile(r'\s*\{\s*"\d+"\s*:\s*\{\s*"(?:name|blocks|start|end)"')
_OTHERS = ".pv", ".pvl", ".pi", ".py", ".c", ".md", ".png"  # which may quote an artifact
_FILES_TRIED, _FOLDERS_TRIED = 20, 300


def kind_of(path: str) -> str:
    """Empty for what is not an artifact. Raises `InputError` for one that cannot be read."""
    if path.endswith(_OTHERS):
        return ""
    text = _opening(path)
    # The binaries in a tree are passed over, but an artifact that was saved as UTF-16 must not be.
    if kind := _kind_of_text(text.replace("\0", "").lstrip("\ufffd") if "\0" in text[:4] else text):
        require_text(path, text[:4])
    return kind


def has_deltas(trace: str) -> bool:
    """Whether a trace is in Tenet's format, and not the monitor's."""
    text = _opening(trace)
    return not _TRACE.search(text) and bool(_DELTAS.search(text))


def _opening(path: str) -> str:
    opening = b""
    for chunk in Stream(path):
        if len(opening := opening + chunk) >= _OPENING:
            break
    return opening[:_OPENING].decode(errors="replace")


def _kind_of_text(text: str) -> str:
    if text.lstrip().startswith("<"):
        return SUMMARY if re.search(r"<replay_(?:log|entry)[\s>/]", text) else LOG if _CALL.search(text) else ""
    if _MANIFEST.match(text):
        return MANIFEST
    if _TRACE.search(text) or _DELTAS.search(text):
        return TRACE
    lines = [each for each in text.split("\n", 20)[:20] if each.strip()]
    return BLOCKS if _RESIM.match(text) or 2 * sum(map(is_listing, lines)) >= max(1, len(lines)) else ""


def holds_artifacts(path: str) -> bool:
    """A quick look, for the interface. A folder that also holds models belongs to the file picker."""

    def is_artifact(file: str) -> bool:
        try:
            return bool(kind_of(file))
        except InputError as error:
            return isinstance(error, NotText)  # the browser will say so

    if not os.path.isdir(path):
        return is_artifact(path)
    files: list[str] = []
    for (root, folders, names), _ in zip(os.walk(path), range(_FOLDERS_TRIED), strict=False):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        if any(name.endswith((".pv", ".pi")) for name in names):
            return False
        files += [os.path.join(root, name) for name in sorted(names) if not name.endswith(_OTHERS)]
    files.sort(key=lambda each: not each.endswith((".gz", ".xml", ".txt")))
    return any(map(is_artifact, files[:_FILES_TRIED]))
