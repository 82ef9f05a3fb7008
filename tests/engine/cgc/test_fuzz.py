"""Damaged artifacts give a report or a message, and never an exception."""

import gzip
import json
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from elench.engine.cgc.chrome import trace_events
from elench.engine.cgc.derive import derived
from elench.engine.cgc.discovery import discover
from elench.engine.cgc.recording import open_run
from elench.engine.cgc.regions import regions
from elench.engine.cgc.written import written_run
from elench.engine.source import InputError
from elench.tui.text.cgc import run_lines
from tests.engine.cgc.artifacts import POINTER, saved, texts, write
from tests.engine.cgc.imported import elf, in_tenets_format
from tests.fuzzing import seeded

SAMPLES = [{name: text.encode() for name, text in each.items()} for each in (texts(), texts(POINTER))]
SPLICES = st.binary(max_size=6) | st.sampled_from([b"\n", b"f" * 9, b"0", b"c", b"-", b"<", b"&x;", b" ff ", b"999"])
EDITS = st.tuples(st.integers(0, 3), st.floats(0, 1), st.sampled_from([0, 1, 1, 2, 60, 5000, 1 << 30]), SPLICES)


@seeded(40)
@given(st.sampled_from([0, 1]), st.lists(EDITS, max_size=12), st.none() | st.floats(0, 1))
def test_damaged_artifacts_are_read_as_far_as_they_go(sample, edits, packed_share):
    files = dict(SAMPLES[sample])
    for which, share, lost, splice in edits:
        name = list(files)[which]
        at = int(share * len(files[name]))
        files[name] = files[name][:at] + splice + files[name][at + lost :]
    if packed_share is not None:
        packed = gzip.compress(files["run.txt"], 1)
        files["run.txt"] = packed[: int(packed_share * len(packed))]
    with tempfile.TemporaryDirectory() as folder:
        try:
            replays = discover(str(write(Path(folder), files))).replays
        except InputError as error:
            assert "no CGC artifact" in error.message
            return
        for run in map(open_run, replays):
            assert run.trace.steps <= files["run.txt"].count(b"\n") + 1 or packed_share is not None
            is_told_in_every_way(run)


def is_told_in_every_way(run):
    assert json.dumps(written_run(run)) and run_lines(run, 80) and len(derived(run)) == 5
    assert all(map(json.loads, trace_events(run, 1))) and all(each.start < each.end for each in regions(run))


@seeded(60)
@given(st.booleans(), st.lists(EDITS, max_size=4))
def test_damaged_recordings_imports_and_binaries_are_read_as_far_as_they_go(is_imported, edits):
    recording = saved()
    files = {name: text.encode() for name, text in recording.items()}
    if is_imported:
        files = {"run.log": in_tenets_format(recording["trace.txt"]).encode(), "server": elf(recording["trace.txt"])}
    for which, share, lost, splice in edits:
        name = list(files)[which % 2]
        at = int(share * len(files[name]))
        files[name] = files[name][:at] + splice + files[name][at + lost :]
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        for replay in discover(str(write(Path(folder), files)), None, [f"{folder}/server"]).replays:
            is_told_in_every_way(open_run(replay))
