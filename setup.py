"""Compile the hot modules with mypyc, where there is a C compiler. `pyproject.toml` has all else about the package."""

import os
import runpy
import shutil
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError

ROOT = Path(__file__).parent.resolve()
COMPILATION = runpy.run_path(str(ROOT / "engine" / "compilation.py"))


class Compile(build_ext):
    """Runs mypyc only when there is something to build, since pip loads this file several times."""

    def run(self) -> None:
        target = ROOT / "engine" if self.inplace else Path(self.build_lib, "elench", "engine").resolve()
        self.extensions = []
        if os.environ.get("ELENCH_INTERPRETED"):
            return
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            try:
                self._build([Extension("probe", [_written("probe.c", "#include <Python.h>\n")])], "probe")
                self._build(_translated(), "built")
            except (CCompilerError, ExecError) as obstacle:
                print(f"Elench will run interpreted, since it cannot be compiled here: {obstacle}", file=sys.stderr)
                return
            for stale in [*target.rglob(f"*{sysconfig.get_config_var('EXT_SUFFIX')}*")]:
                stale.unlink()  # and not overwritten, since a running process may have it mapped
            shutil.copytree("built/elench/engine", target, dirs_exist_ok=True)
        (target / COMPILATION["RECORD"]).write_text(COMPILATION["checksum"]())

    def _build(self, extensions: list[Extension], folder: str) -> None:
        builder = _InParallel(self.distribution)
        builder.build_lib, builder.build_temp = folder, "objects"
        builder.ensure_finalized()
        builder.extensions = extensions
        builder.run()


class _InParallel(build_ext.__base__):
    """Compiles the C files of one extension on all cores."""

    def build_extensions(self) -> None:
        compile = self.compiler.compile

        def each_apart(sources: list[str], **options: object) -> list[str]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return [each for found in pool.map(lambda one: compile([one], **options), sources) for each in found]

        self.compiler.compile = each_apart
        super().build_extensions()


def _written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def _translated() -> list[Extension]:
    """The modules as C. mypyc takes their names from their paths, so it works on a copy."""
    from mypyc.build import mypycify

    shutil.copytree(ROOT / "engine", "elench/engine", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    options = ["--explicit-package-bases", "--ignore-missing-imports", "--follow-imports=silent", "--config-file="]
    sources = [f"elench/engine/{each}" for each in COMPILATION["SOURCES"]]
    name = f"elench.engine.{COMPILATION['LIBRARY']}"
    extensions = mypycify([*options, *sources], opt_level="2", debug_level="0", multi_file=True, group_name=name)
    for extension in extensions:
        extension.include_dirs.append("build/elench/engine")
        extension.extra_compile_args = [each for each in extension.extra_compile_args if each != "-Werror"]
    return extensions


setup(ext_modules=[Extension("elench.engine._compiled", [], optional=True)], cmdclass={"build_ext": Compile})
