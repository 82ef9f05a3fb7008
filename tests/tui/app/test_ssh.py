"""The interface through a real sshd on loopback, with keys and a port of its own."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time

import pytest

from elench.engine.analyses.recheck import read_report, recheck
from tests.tui.app.driver import CH07, LEAK, PATIENCE, written
from tests.tui.app.terminal import Terminal, is_alive, sleeper

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
pytestmark = pytest.mark.skipif(not (SSHD and shutil.which("ssh")), reason="needs openssh-server and its client")


@pytest.fixture(scope="module")
def remotely(tmp_path_factory):
    """Makes the command that runs `elench` on the server."""
    folder = tmp_path_factory.mktemp("ssh")
    for name in "host", "user":
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = [f"ListenAddress 127.0.0.1:{port}", f"HostKey {folder}/host", f"AuthorizedKeysFile {folder}/user.pub"]
    settings += ["PidFile none", "StrictModes no", "UsePAM no", "AuthenticationMethods publickey", "PermitUserRC no"]
    command = [SSHD, "-D", "-f", written(folder, "\n".join(settings) + "\n", "config")]
    if (checked := subprocess.run([*command, "-t"], capture_output=True, text=True)).returncode:
        pytest.skip(f"sshd cannot run here: {checked.stderr.strip()}")
    written(folder, f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}", "known")
    log = written(folder, "", "log")
    client = ["ssh", "-F", "none", "-tt", "-p", port, "-i", folder / "user", "-o", f"UserKnownHostsFile={folder}/known"]
    client += ["-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none"]
    client += [f"{getpass.getuser()}@127.0.0.1", "env", "LC_ALL=C.UTF-8"]
    with subprocess.Popen([*command, "-E", log]) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while "Server listening" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            if subprocess.run([*map(str, client), "true"], stdin=subprocess.DEVNULL, capture_output=True).returncode:
                assert "account is locked" in log.read_text(), log.read_text()
                pytest.skip("sshd lets nobody log in to this account, which is locked")
            yield lambda *words: [*client, shlex.join([sys.executable, "-m", "elench.tui", *map(str, words)])]
        finally:
            server.terminate()


def test_an_attack_is_read_over_ssh_through_a_resize_and_the_wire_is_silent_when_idle(remotely):
    with Terminal(remotely(CH07)) as terminal:
        terminal.until("r rerun")
        terminal.type("\rm")
        terminal.until("r1_s1 is field 1 of step")
        terminal.resize(160, 50)
        terminal.until("in(c, (r2: bitstring")
        terminal.until(lambda: not terminal.read(0.5))
        assert terminal.read(1.5) == b""
        terminal.type("q")
        assert terminal.status() == 0


def test_the_attack_on_ch07_is_played_by_hand_over_ssh_and_saved(remotely, tmp_path):
    with Terminal(remotely(CH07)) as terminal:
        terminal.until("r rerun")
        terminal.type("6")
        terminal.until("start a session")
        terminal.type(" jj \r(xo\t#2, #1.1, #1.2), #1.3)\r\r")
        terminal.until("✗ violated  event(reader_accepts)")
        terminal.type(f"x\r\x15{tmp_path}/run.json\r")
        terminal.until("Wrote")
        terminal.until(lambda: not terminal.read(0.5))
        assert terminal.read(1.5) == b""
        terminal.type("q")
        assert terminal.status() == 0
    (result,) = recheck(read_report(tmp_path / "run.json")).results
    assert (result.verdict, result.confirmed) == ("attack", True)


def test_a_dropped_connection_leaves_no_prover_running(remotely, tmp_path):
    words = written(tmp_path, LEAK), "--backend", "eprover", "--eprover", sleeper(tmp_path), "--timeout", 900
    with Terminal(remotely(*words)) as terminal:
        terminal.until(lambda: is_alive(tmp_path) and "running" in terminal.screen)
        terminal.process.kill()
        terminal.until(lambda: not is_alive(tmp_path))
