"""The recorded examples, and ways to write and open other artifacts."""

import gzip
from pathlib import Path

from elench.engine.cgc.discovery import discover
from elench.engine.cgc.recording import open_run
from tests import ROOT

TREE = ROOT / "examples/cgc/cgcArtifacts"
SET = "CBe1e2c401"
POLL, SMASH, POINTER = f"SP_{SET}_000000", f"POV_{SET}_ATH_000000", f"POV_{SET}_ATH_000001"
RECORDED = ROOT / "examples/recorded"
OFFSETS = [42, 43, 44, 45]  # of "EVIL" in the input that smashes the stack


def folder_of(replay: str, instance: str = SET) -> Path:
    return TREE / SET / "author" / instance / "replays" / replay / f"{instance}_01"


def texts(replay: str = SMASH) -> dict[str, str]:
    folder = folder_of(replay)
    return {
        "run.txt": gzip.decompress((folder / f"{replay}.txt.gz").read_bytes()).decode(),
        "run_000-0001.xml": gzip.decompress((folder / f"{replay}_000-0001.xml.gz").read_bytes()).decode(),
        "events.xml": (folder / "events.xml").read_text().replace(replay, "run"),
        "blocks.txt": (TREE / SET / "author" / SET / "ida" / f"{SET}_01" / "blocks.txt").read_text(),
    }


def write(folder: Path, files: dict) -> Path:
    for name, content in files.items():
        (folder / name).unlink(missing_ok=True)
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def saved(name: str = "heartbleed") -> dict[str, str]:
    """A saved recording, with its trace unpacked."""
    trace = gzip.decompress((RECORDED / name / "trace.txt.gz").read_bytes()).decode()
    return {"trace.txt": trace, "recording.json": (RECORDED / name / "recording.json").read_text()}


def only(path: Path, *binaries: Path):
    (replay,) = discover(str(path), None, [*map(str, binaries)]).replays
    return open_run(replay)


def codes(run) -> list[str]:
    return [each.code for each in run.notices]


def listing(*rows) -> str:
    """A trace in dialect A. A row is an address, hex bytes, and accesses such as ("Read", address, size, value)."""
    lines = []
    for cycle, (address, code, *accesses) in enumerate(rows, 0x100):
        lines.append(f"inst: [{cycle:x}] <{address:#018x}> {bytes.fromhex(code).hex(' ')}")
        lines += [
            f"data: [{cycle:x}] <{at:#018x}> Vani WB {k}  {size} bytes  {value:#x}" for k, at, size, value in accesses
        ]
    return "\n".join(lines) + "\n"
