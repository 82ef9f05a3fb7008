"""The cache of reports, and what is kept of each case's last run. Both are format 1.

An entry is a file, put in place by a rename, so that runs may share a folder and may be killed at any moment. Its first
line is a seal: an HMAC under a secret that stays in this user's state folder. An entry with a good seal was written by
this user, for this key, and has not changed since. No other is used: the kernel checks attacks and proofs, but cannot
vouch for `unknown`, a bound or an external prover's word, nor always show that a warning was taken out.
"""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_dir

from elench.engine.analyses.suite.cases import Case
from elench.engine.checksums import sealed, unsealed

_FORMAT = "format-1"
_SECRET_BYTES = 32
_DAY = 86_400  # seconds
_KEPT_DAYS = 30


class Untrusted(Exception):
    """Raised for a report that has a bad seal, is malformed, or has evidence that does not hold."""


class LastRun(NamedTuple):
    failed: bool = False
    queries: tuple[str, ...] = ()


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder, _FORMAT)

    def get(self, key: str) -> str | None:
        path = self.folder / f"{key}.report"
        try:
            seal, _, content = path.read_bytes().partition(b"\n")
        except OSError:
            return None
        if not ((expected := _seal(key, content)) and hmac.compare_digest(seal, expected)):
            raise Untrusted("it is damaged, or was sealed with another secret")
        with suppress(OSError):
            os.utime(path, follow_symlinks=False)
        return content.decode()

    def put(self, key: str, report: str) -> None:
        """Store a report. Raises `OSError`."""
        if not (seal := _seal(key, report.encode())):
            raise OSError(0, "there is nowhere to keep its secret; set ELENCH_CACHE_SECRET")
        self._write(f"{key}.report", seal + b"\n" + report.encode())

    def recall(self, case: Case) -> LastRun | None:
        name = _last_run_name(case)
        try:
            content = json.loads(unsealed(name, (self.folder / name).read_bytes()))
            return LastRun(content["failed"], tuple(content["queries"]))
        except (OSError, ValueError):
            return None

    def remember(self, case: Case, last: LastRun) -> None:
        name = _last_run_name(case)
        with suppress(OSError):
            self._write(name, sealed(name, json.dumps(last._asdict()).encode()))

    def _write(self, name: str, content: bytes) -> None:
        if self.folder.is_symlink():
            raise OSError(0, f"{_FORMAT} in it is a symbolic link")
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{os.urandom(16).hex()}.draft"
        try:
            draft.write_bytes(content)
            draft.replace(self.folder / name)
        finally:
            draft.unlink(missing_ok=True)

    def prune(self) -> None:
        """Drop what has not been used for a month, and the drafts of killed runs, at most once a day."""
        stamp, now = self.folder / "pruned", time.time()
        with suppress(OSError):
            if not self.folder.exists() or (stamp.exists() and now - stamp.lstat().st_mtime < _DAY):
                return
            self._write(stamp.name, b"")
            for path in self.folder.iterdir():
                days = {".report": _KEPT_DAYS, ".last": _KEPT_DAYS, ".draft": 1}.get(path.suffix)
                with suppress(OSError):
                    if days and now - path.stat().st_mtime > days * _DAY:
                        path.unlink()


def _last_run_name(case: Case) -> str:
    identity = [os.path.realpath(case.path), case.label, case.kind]
    return f"{hashlib.sha256(json.dumps(identity).encode()).hexdigest()}.last"


def _seal(key: str, content: bytes) -> bytes:
    """The HMAC of an entry. Empty if there is nowhere to keep a secret."""
    secret = os.fsencode(os.environ.get("ELENCH_CACHE_SECRET", "")) or _own_secret()
    return secret and hmac.new(secret, key.encode() + content, "sha256").hexdigest().encode()


def _own_secret() -> bytes:
    path = Path(user_state_dir("elench"), "cache-secret")
    with suppress(OSError):
        if path.exists() and path.stat().st_size != _SECRET_BYTES:
            path.unlink()
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):  # another was first
                draft.write(os.urandom(_SECRET_BYTES))
                draft.flush()
                os.link(draft.name, path)
        if len(secret := path.read_bytes()) == _SECRET_BYTES:
            return secret
    return b""
