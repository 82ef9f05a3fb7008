"""Traces in Tenet's format, with and without their binaries, and the monitor's traces of x86-64."""

import gzip
import re

import pytest

from elench.engine.cgc import arrays, indexing, touches
from elench.engine.cgc.calls import INPUTS, OUTPUTS, Channel
from elench.engine.cgc.outcomes import outcomes
from elench.engine.cgc.written import written_run
from elench.engine.source import InputError
from tests.engine.cgc.artifacts import RECORDED, codes, listing, only, saved, texts, write
from tests.engine.cgc.imported import elf, in_tenets_format, pe

OWN = saved()["trace.txt"]
TENET = in_tenets_format(OWN)
LENGTH = (Channel(0), 39), (Channel(0), 40)


def imported(tmp_path, text=TENET, binary=None):
    write(tmp_path, {"run.log": text, "program": binary})
    return only(tmp_path / "run.log", *[tmp_path / "program"] * bool(binary))


def states(trace):
    names = "rax", "rsp", "r12"
    return [
        (
            trace.address(step),
            trace.depth(step),
            trace.accesses_of(step),
            [trace.register(each, step) for each in names],
        )
        for step in range(trace.steps)
    ]


def test_a_line_has_the_next_address_and_what_the_instruction_before_did(tmp_path):
    text = (
        "eax=0x1,esp=0x9000,eip=0x1000,mr=0x7:00\nEAX=2a,EIP=1005,mw=0x50:0102,mr=0x60:000102030405060708\nesp=0x8ffc\n"
    )
    trace = imported(tmp_path, text).trace
    assert (trace.bits, [trace.address(step) for step in range(trace.steps)]) == (32, [0x1000, 0x1005, 0x1005])
    assert [trace.register("rax", step) for step in range(3)] == [1, 42, 42] and trace.register("rbx", 1) is None
    found = [each[2:] for each in trace.accesses_of(0)]
    assert found == [(0x60, 8, False, 0x0706050403020100), (0x68, 1, False, 8), (0x50, 2, True, 0x0201)]


@pytest.mark.parametrize("access", ["mrw=0x50:07", "mr=0x50:07,mw=0x50:07"])
def test_a_value_that_was_fetched_after_its_write_is_not_taken_for_the_one_read(tmp_path, access):
    trace = imported(tmp_path, f"rip=0x1000\nrip=0x1003,{access}\n").trace
    assert [(each.is_write, each.value) for each in trace.accesses_of(0)] == [(False, None), (True, 7)]


def test_without_the_binary_the_calls_and_the_registers_are_all_there(tmp_path):
    run = imported(tmp_path)
    assert (run.notices, run.crash, run.ending) == ([], None, "unknown")
    assert states(run.trace) == states(only(RECORDED / "heartbleed").trace)
    assert "no code" in min(run.slicer.of_memory(0x403063, run.trace.steps - 1).doubts)
    assert [each.crashed for each in outcomes(str(tmp_path))] == [None]


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: gzip.compress(text.upper().encode()),
        lambda text: text.replace("0x", "").replace(",", ", ").replace("\n", ",\n\n").encode(),
        lambda text: text.replace("rip=", "xmm0=0x" + "f" * 32 + ",rip=").encode(),
    ],
)
def test_the_way_it_is_saved_changes_nothing(tmp_path, saved_as):
    expected, run = states(imported(tmp_path).trace), imported(tmp_path, saved_as(TENET))
    assert (states(run.trace), run.notices) == (expected, [])


def test_nothing_depends_on_where_chunks_batches_and_segments_end(tmp_path, monkeypatch):
    def told():
        run = imported(tmp_path, TENET, elf(OWN))
        return states(run.trace), written_run(run), written_run(only(write(tmp_path / "monitor", texts())))

    expected = told()
    monkeypatch.setattr("elench.engine.cgc.streams._READ", 300)
    monkeypatch.setattr(indexing, "_CHUNK", 1)
    monkeypatch.setattr(arrays, "_STRETCH", 7)
    monkeypatch.setattr(touches, "_TIME", 3)
    assert told() == expected


@pytest.mark.parametrize("slide", [0, 0x400000, -0x7FF000000000])
def test_the_binary_is_found_wherever_it_was_loaded_and_gives_the_data_flow(tmp_path, slide):
    run, own = imported(tmp_path, TENET, elf(OWN, slide)), only(RECORDED / "heartbleed")
    assert (list(run.trace.facts.slides), run.notices, run.ending) == ([slide], [], "exit")
    assert all(run.trace.instruction(step) == own.trace.instruction(step) for step in range(own.trace.steps))
    (leak,) = run.sent.leaks
    assert (leak.size, leak.length, leak.inputs) == (61, LENGTH, own.sent.leaks[0].inputs)


def test_a_windows_binary_gives_the_code_but_no_linux_calls(tmp_path):
    run = imported(tmp_path, TENET, pe(OWN, 0x140000000))
    assert (run.trace.instruction(0).text, run.calls, run.notices) == ("sub rsp,8", (), [])


def test_a_binary_that_is_not_the_traced_one_is_refused(tmp_path):
    other = in_tenets_format(saved("heartbleed-mended")["trace.txt"])
    run = imported(tmp_path, other, elf(OWN))
    assert codes(run) == ["refused"] and not run.trace.instruction(0).code


@pytest.mark.parametrize(
    ("binary", "words"),
    [(b"#!/bin/sh\n", "neither an ELF"), (elf(OWN)[:40], "damaged"), (elf(OWN, 0, 183), "neither i386")],
)
def test_what_is_no_binary_of_ours_is_named(tmp_path, binary, words):
    with pytest.raises(InputError, match=words):
        imported(tmp_path, TENET, binary)


def test_code_that_the_tracer_left_out_is_a_gap_and_a_doubt(tmp_path):
    whole = only(RECORDED / "heartbleed")
    lines, kept, held = TENET.splitlines(), [], {}
    for step, line in enumerate(lines):
        fields = dict(each.split("=") for each in line.split(",") if each[0] != "m")
        held |= fields
        if whole.functions.at(step).name != "memcpy":
            source = step
            while source and whole.functions.at(source - 1).name == "memcpy":
                source -= 1
            kept.append(",".join([*map("=".join, held.items()), *re.findall(r"m[rw]=[\w:]+", lines[source])]))
    for binary in None, elf(OWN):
        run = imported(tmp_path, "\n".join(kept) + "\n", binary)
        assert (len(run.trace.columns["gaps"]), run.trace.depths, run.overwrites) == (2, whole.trace.depths, [])
    copied = [each for each in run.sent.stretches if each.start >= 3 and each.call.offset]
    assert copied and all("not traced" in " ".join(each.doubts) for each in copied)


def test_a_lost_line_is_counted_and_doubted(tmp_path):
    lines = TENET.splitlines()
    lines[251] = "rip=0x40zz"
    run = imported(tmp_path, "\n".join(lines) + "\n", elf(OWN))
    assert (codes(run), run.notices[0].position.line, run.trace.has_gap(250, 251)) == (["unrecognised"], 252, True)


@pytest.mark.parametrize(("end", "steps"), [("rip=0x401000", 2), ("rip=0x4010", 1), ("rip=0x401000,mw=0x10:ff", 2)])
def test_a_last_line_with_no_end_is_believed_only_if_it_is_whole(tmp_path, end, steps):
    assert imported(tmp_path, f"rip=0x400ffe\n{end}").trace.steps == steps


def test_a_return_to_a_replaced_address_is_an_inferred_crash(tmp_path):
    whole = only(RECORDED / "heartbleed")
    last = max(step for step in range(whole.trace.steps) if whole.functions.at(step).name == "heartbeat")
    slot = whole.trace.accesses_of(last)[0].address
    text = "".join(TENET.splitlines(keepends=True)[: last + 1])
    text += f"rsp={slot + 8:#x},rip=0x41414141,mr={slot:#x}:4141414100000000\n"
    crash = imported(tmp_path, text, elf(OWN)).crash
    assert (crash.eip, crash.step, crash.event, crash.cause.kind) == (0x41414141, last, None, "return address")
    assert crash.cause.doubts and not crash.cause.inputs


def test_a_trace_that_ends_on_a_return_whose_slot_was_overwritten_is_an_inferred_crash(tmp_path):
    whole = only(RECORDED / "heartbleed")
    last = max(step for step in range(whole.trace.steps) if whole.functions.at(step).name == "memcpy")
    slot = whole.trace.accesses_of(last)[0].address
    text = "".join(TENET.splitlines(keepends=True)[: last + 1])
    assert imported(tmp_path, text, elf(OWN)).crash is None
    crash = imported(tmp_path, text.replace("mw=0x403093:", f"mw={slot:#x}:"), elf(OWN)).crash
    assert (crash.step, crash.cause.kind, crash.eip) == (last, "return address", int.from_bytes(b"=6f1e0c5", "little"))


def test_the_monitors_trace_of_a_64_bit_program_is_read_as_one(tmp_path):
    own = only(RECORDED / "heartbleed")
    trace, high = own.trace, 0x555555000000
    rows = [
        (
            trace.address(step) + high,
            trace.instruction(step).code.hex(),
            *(
                ("Write" if each.is_write else "Read", each.address, each.size, each.value)
                for each in trace.accesses_of(step)
            ),
        )
        for step in range(trace.steps)
    ]
    log = "".join(
        f"<{each.name}><cycle>{0x101 + each.step:x}</cycle><fd>{each.descriptor}</fd><buf>{each.address:x}</buf>"
        f"<num_bytes>{each.size}</num_bytes><{each.name}_data>{each.data.hex()}</{each.name}_data></{each.name}>"
        for each in own.calls
        if each.name in INPUTS + OUTPUTS
    )
    kernel = "inst: [100] <0xffffffff81000000> 90\n"
    run = only(write(tmp_path, {"run.txt": kernel + listing(*rows), "run_000-0001.xml": log}))
    assert (run.trace.bits, run.trace.depths, run.ending) == (64, trace.depths, "exit")
    assert [each.name for each in run.functions.all if "kernel" in each.name] == ["kernel_ffffffff81000000"]
    (leak,) = run.sent.leaks
    assert (leak.size, leak.length, leak.data) == (61, LENGTH, own.sent.leaks[0].data)
