import os
import subprocess
import sys
from pathlib import Path

import pytest

from elench.engine.language.syntax.load import load, load_sources, read_libraries
from elench.engine.source import InputError, Source
from tests import ROOT

CLEAN = b"(* cafe *)\nfree s: bitstring [private].\n query attacker(s).\nprocess 0\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b" ", b"\t"),
        CLEAN.replace(b"cafe", b"caf\xe9"),
    ],
)
def test_how_a_file_was_saved_does_not_matter(tmp_path: Path, content: bytes) -> None:
    (tmp_path / "model.pv").write_bytes(content)
    (query,) = load(tmp_path / "model.pv").queries
    assert (query.text, query.position.line, query.position.column) == ("attacker(s)", 3, 8)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_refused_by_name(tmp_path: Path, encoding: str) -> None:
    (tmp_path / "model.pv").write_text(CLEAN.decode(), encoding)
    with pytest.raises(InputError, match="is not UTF-8 text") as caught:
        load(tmp_path / "model.pv")
    assert "UTF-16" in caught.value.hint


def test_a_library_may_be_named_without_its_extension(tmp_path: Path) -> None:
    (tmp_path / "shared.pvl").write_text("free c: channel.")
    (tmp_path / "model.pv").write_text("process out(c, c)")
    loaded = load(tmp_path / "model.pv", [tmp_path / "shared"])
    assert [Path(each.name).name for each in loaded.sources] == ["shared.pvl", "model.pv"]


def test_a_library_cannot_have_a_process() -> None:
    with pytest.raises(InputError, match="library"):
        load_sources(Source("model.pv", "process 0"), [Source("shared.pvl", "process 0")])


def test_what_cannot_be_read_is_an_input_error(tmp_path: Path) -> None:
    for path in (tmp_path / "absent.pv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            load(path)
    with pytest.raises(InputError, match="cannot find the library"):
        read_libraries([tmp_path / "xor"])


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("rules/*.pvl")))
def test_each_ready_theory_loads_by_its_bare_name(name: str) -> None:
    load_sources(Source("model.pv", "process 0"), read_libraries([name]))


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/**/*.pv")), ids=lambda path: path.name)
def test_each_example_loads(path: Path) -> None:
    assert load(path, ["prime-group"] * (path.parent.name == "exponents")).queries


def test_the_parser_survives_an_unwritable_or_damaged_cache(tmp_path: Path) -> None:
    def load_with_cache(folder: Path) -> None:
        script = "from elench.engine.language.syntax.load import *; load_sources(Source('model.pv', 'process 0'))"
        done = subprocess.run(
            [sys.executable, "-c", script], env={**os.environ, "XDG_CACHE_HOME": str(folder)}, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")

    (tmp_path / "file").touch()
    load_with_cache(tmp_path / "file" / "below")
    load_with_cache(tmp_path)
    for cached in tmp_path.glob("elench/*"):
        cached.write_bytes(cached.read_bytes()[:1000])
    load_with_cache(tmp_path)
    (tables,) = tmp_path.glob("elench/*.lark-cache")
    assert b"process" in tables.read_bytes()
    tables.write_bytes(tables.read_bytes().replace(b"process", b"prccess"))  # it still unpickles
    load_with_cache(tmp_path)
