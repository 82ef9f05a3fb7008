"""`elench cgc record`, as a user runs it, and what it saves."""

import json
import os
import signal
import subprocess
import sys
import termios

import psutil
import pytest

from elench.engine.analyses.doctor import recorder
from elench.engine.cgc.outcomes import outcomes
from tests.engine.cgc.artifacts import RECORDED, codes, only, saved, write
from tests.engine.cgc.live import PROGRAMS, built, elench

GREETING = (RECORDED / "greeter.in").read_bytes()


def test_a_function_pointer_under_memcpy_gives_exactly_its_eight_offsets(tmp_path):
    out = tmp_path / "new" / "crash [1]"
    done = elench("record", "--out", out, "--", built(RECORDED / "greeter.c"), input=GREETING)
    assert (done.returncode, done.stdout) == (0, b"") and b"ended by SIGSEGV" in done.stderr
    assert {each.name: each.stat().st_mode & 0o777 for each in out.iterdir()} == {
        "trace.txt.gz": 0o600,
        "recording.json": 0o600,
    }
    (replay,) = json.loads(elench("report", out, "--json").stdout)["replays"]
    crash = replay["crash"]
    assert (replay["name"], crash["input_offsets"], crash["is_explained"]) == ("crash [1]", [*range(24, 32)], True)
    assert crash["cause"]["overwrite"]["by"]["source"].endswith("greeter.c:23")


def test_the_programs_output_is_passed_on_but_kept_out_of_the_json(tmp_path):
    words = "record", "--out", tmp_path, "--", built(RECORDED / "greeter.c"), "--json"
    assert elench(*words, input=b"Ada").stdout == b"Hello, Ada\n"
    done = elench("record", "--json", *words[1:], input=b"Bob")
    assert (json.loads(done.stdout)["ending"], b"Hello, Bob" in done.stderr) == ("exit", True)


def test_the_program_has_the_commands_descriptors_and_its_very_environment(tmp_path):
    program = built(PROGRAMS / "native.c", "-O2")
    reading, writing = os.pipe()
    os.write(writing, GREETING * 2)
    os.close(writing)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LC_")} | {"LANG": "C"}
    words = "record", "--out", tmp_path, "--", program, "inherited", reading
    assert elench(*words, pass_fds=[reading], env=environment).stdout == b"no LC_CTYPE"
    os.close(reading)
    assert only(tmp_path).crash.cause.offsets == [*range(40, 48)]


def test_a_terminal_gets_its_echo_back_from_a_program_that_is_stopped(tmp_path):
    ours, theirs = os.openpty()
    command = "record", "--out", tmp_path, "--", built(PROGRAMS / "native.c", "-O2"), "raw"
    assert elench(*command, input=None, stdin=theirs).returncode == 2
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours)
    os.close(theirs)


def test_two_recordings_are_compared_by_address(tmp_path):
    for name, given in ("good", b"Twenty-four bytes, then:"), ("bad", GREETING):
        elench("record", "--out", tmp_path / name, built(RECORDED / "greeter.c"), input=given)
    found = json.loads(elench("compare", tmp_path, "--json").stdout)["comparison"]
    assert (found["same_build"], found["parts"], found["first_input_difference"]) == (True, True, 24)


@pytest.mark.parametrize(
    ("options", "way", "status", "words"),
    [
        (("--limit", "5000"), "loop", 3, "limit, instruction 5,000"),
        (("--timeout", "2"), "pause", 3, "limit of 2 s"),
        ((), "thread", 2, "starts a thread"),
        ((), "fork", 2, "starts a child process"),
        ((), "exec", 2, "runs another"),
        ((), "handled", 2, "SIGTRAP that the program handles"),
    ],
)
def test_a_recording_that_stops_early_is_kept_says_why_and_passes_for_no_clean_run(
    tmp_path, options, way, status, words
):
    done = elench("record", "--out", tmp_path, *options, "--", built(PROGRAMS / "native.c", "-O2"), way)
    assert (done.returncode, words in " ".join(done.stderr.decode().split())) == (status, True)
    run = only(tmp_path)
    assert (
        run.trace.steps > 100
        and (run.ending, codes(run)) == ("unknown", ["stopped"])
        and words in run.notices[0].message
    )
    assert [each.crashed for each in outcomes(str(tmp_path))] == [None]


def test_an_interrupt_keeps_what_was_recorded_and_ends_the_program(tmp_path):
    command = [
        sys.executable,
        "-m",
        "elench.tui",
        "cgc",
        "record",
        "--out",
        tmp_path,
        built(PROGRAMS / "native.c", "-O2"),
        "loop",
    ]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline().startswith(b"recording: ")
        (program,) = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), program.is_running()) == (3, False)
    assert "interrupted" in only(tmp_path).notices[0].message


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ((), "no program to record"),
        (("our-script",), "is written ./our-script"),
        (("./our-script",), "record its interpreter"),
        (("--limit", "200000000", "./our-script"), "must be below"),
        (("./absent",), "No such file"),
        (("--start", "nowhere", sys.executable), "has no function nowhere"),
    ],
)
def test_what_cannot_be_recorded_is_refused_and_nothing_is_written(tmp_path, words, complaint):
    if sys.executable in words and not recorder().found:
        pytest.skip("this machine cannot record")
    write(tmp_path, {"our-script": "#!/bin/sh\ntouch ran\n"})
    (tmp_path / "our-script").chmod(0o755)
    done = elench("record", "--out", "out", *words, cwd=tmp_path)
    assert (done.returncode, complaint in done.stderr.decode()) == (2, True)
    assert [name for _, _, names in os.walk(tmp_path) for name in names] == ["our-script"]


@pytest.mark.parametrize("name", ["trace.txt.gz", "recording.json"])
def test_only_a_recording_is_recorded_over(tmp_path, name):
    done = elench("record", "--out", write(tmp_path, {name: "mine"}), "--", sys.executable)
    assert (done.returncode, (tmp_path / name).read_text()) == (2, "mine") and b"would be overwritten" in done.stderr


def test_the_help_says_that_it_is_no_sandbox():
    assert b"no sandbox" in elench("record", "--help").stdout


def test_doctor_says_why_a_machine_cannot_record(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    found = recorder()
    assert (found.found, found.detail) == (
        False,
        "recording needs Linux on x86-64",
    ) and "copy the folder" in found.advice


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: saved("heartbleed-mended")["recording.json"], "is not about the run"),
        (lambda text: text[:-40], "is damaged"),
        (lambda text: text.replace('"recording":1', '"recording":2'), "of format 2"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused_and_blames_nothing(tmp_path, change, words):
    files = saved()
    done = elench("report", write(tmp_path, files | {"recording.json": change(files["recording.json"])}), "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["replays"][0]["leaks"]) == (2, []) and words in report["warnings"][0]["message"]


def test_a_recording_that_an_editor_has_saved_again_tells_the_same(tmp_path):
    files = saved()
    sorted_keys = json.dumps(json.loads(files["recording.json"]), indent=2, sort_keys=True)
    run = only(
        write(tmp_path, {"trace.txt": files["trace.txt"].rstrip(), "recording.json": sorted_keys.encode("utf-8-sig")})
    )
    assert (run.ending, codes(run), run.sent.leaks) == (
        "exit",
        ["unterminated"],
        only(RECORDED / "heartbleed").sent.leaks,
    )


def test_a_recording_that_was_cut_keeps_its_beginning(tmp_path):
    files = saved()
    run = only(write(tmp_path, files | {"trace.txt": files["trace.txt"][: files["trace.txt"].index("op=0f05") + 9000]}))
    assert 100 < run.trace.steps < 335 and "truncated" in codes(run) and run.calls[1].step == 24


def test_a_binary_is_refused_for_a_trace_that_has_its_code():
    done = elench("report", RECORDED, "--binary", sys.executable)
    assert (done.returncode, b"Tenet's format" in done.stderr) == (2, True)
