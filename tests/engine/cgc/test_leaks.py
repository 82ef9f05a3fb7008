"""Where output comes from, and which of it is a leak."""

import pytest

from elench.engine.cgc.discovery import discover
from elench.engine.cgc.recording import open_run
from elench.engine.cgc.sending import outputs
from elench.engine.cgc.written import written_run
from tests.engine.cgc.artifacts import RECORDED, TREE, only
from tests.engine.cgc.live import PROGRAMS, built, run_of


def request(claimed, payload):
    return b"H" + claimed.to_bytes(2, "big") + payload


LOGIN = request(12, b"password1234")


def leaks(tmp_path, way, *requests, option="-O2"):
    sizes = " ".join(str(len(each)) for each in requests[:-1])
    run = run_of(tmp_path, b"".join(requests), built(PROGRAMS / "replies.c", option), way, sizes)
    assert run.ending == "exit" and not any(each.doubts for each in run.sent.stretches)
    return [(each.kind, each.size, [offset for _, offset in each.length], len(each.inputs)) for each in run.sent.leaks]


def test_the_saved_heartbleed_tells_its_read_its_length_and_what_leaked():
    report = written_run(only(RECORDED / "heartbleed"))
    (leak,) = report["leaks"]
    assert (leak["kind"], leak["offset"], leak["size"], leak["request"]["offset"]) == ("over-read", 22, 61, 38)
    assert ([each["offset"] for each in leak["length"]], leak["supplied_up_to"]["offset"]) == ([39, 40], 44)
    assert (leak["read_by"]["function"], leak["read_by"]["source"]) == ("memcpy", "bare.c:23")
    assert bytes.fromhex(leak["data"]).endswith(b"key=6f1e0c55d2b7a948")
    last = [(each["origin"], each["size"]) for each in report["output"][-6:]]
    assert last == [("program", 1), ("computed", 1), ("computed", 1), ("input", 4), ("input", 21), ("memory", 40)]
    assert sum(each["size"] for each in report["output"]) == report["bytes_sent"]


def test_the_mended_server_and_the_guest_book_leak_nothing():
    runs = [only(RECORDED / "heartbleed-mended"), *map(open_run, discover(str(TREE)).replays)]
    assert [each.sent.leaks for each in runs] == [[]] * 6 and all(each.sent.stretches for each in runs)


def test_output_past_the_limit_is_counted(monkeypatch):
    monkeypatch.setattr(outputs, "MOST_LINKS", 20)
    sent = only(RECORDED / "heartbleed").sent
    assert sent.left > 0 and sent.left + sum(each.size for each in sent.stretches) == 83


@pytest.mark.parametrize(
    ("way", "option"),
    [
        *((each, "-O2") for each in ("memcpy", "direct", "writev", "loop", "putchar", "fwrite", "bytewise")),
        ("memcpy", "-m32"),
    ],
)
def test_a_claimed_length_is_a_leak_only_if_it_lies(tmp_path, way, option):
    honest, lying = request(2, b"hi"), request(12, b"hi")
    assert leaks(tmp_path, way, honest, LOGIN, honest, lying, option=option) == [("over-read", 10, [26, 27], 10)]


@pytest.mark.parametrize("way", ["memcpy", "direct", "apart"])
def test_a_heartbeat_with_no_payload_at_all_is_a_leak(tmp_path, way):
    assert leaks(tmp_path, way, request(60, b"")) == [("over-read", 60, [1, 2], 0)]


def test_zeros_that_a_lying_length_reads_are_a_leak(tmp_path):
    assert leaks(tmp_path, "direct", request(20, b"hi")) == [("over-read", 18, [1, 2], 0)]


@pytest.mark.parametrize("option", ["-O2", "-m32"])
def test_a_string_with_no_terminator_is_a_leak(tmp_path, option):
    assert leaks(tmp_path, "string", request(0x101, b"x" * 29), option=option) == [
        ("over-read", len("top secret"), [], 0)
    ]


def test_a_reply_of_fixed_size_leaks_what_an_earlier_request_left(tmp_path):
    assert leaks(tmp_path, "fixed", LOGIN, request(2, b"hi")) == [("over-read", 27, [], 10)]


def test_what_is_kept_and_sent_later_is_told_apart_from_an_over_read(tmp_path):
    assert leaks(tmp_path, "remember", LOGIN, request(2, b"hi")) == [("earlier request", 12, [], 12)]


@pytest.mark.parametrize("way", ["echo", "newline", "padded", "printf", "template", "swapped"])
def test_an_honest_reply_is_no_leak(tmp_path, way):
    assert leaks(tmp_path, way, LOGIN, request(2, b"hi")) == []


@pytest.mark.parametrize("way", ["zeros", "dots", "trailer"])
def test_what_pads_an_honest_reply_is_no_leak(tmp_path, way):
    assert leaks(tmp_path, way, request(4, b"bird")) == []


def test_the_length_of_a_copy_into_a_reply_of_fixed_size_is_found(tmp_path):
    assert leaks(tmp_path, "record", request(60, b"bird")) == [("over-read", 56, [1, 2], 0)]


def test_a_second_connection_on_the_same_descriptor_does_not_go_on_with_the_first(tmp_path):
    assert leaks(tmp_path, "connections", LOGIN, request(12, b"hi")) == [("over-read", 10, [2], 10)]
