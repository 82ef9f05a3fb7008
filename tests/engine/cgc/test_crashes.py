"""What is concluded, and what is not, when artifacts are missing, cut or unusual."""

import gzip
import re

import pytest

from elench.engine.cgc.calls import Channel
from elench.engine.cgc.comparison import compared
from tests.engine.cgc.artifacts import OFFSETS, POLL, codes, listing, only, texts, write

WHOLE = texts()
TRACE, LOG, EVENTS, BLOCKS = WHOLE.values()
LINES = TRACE.splitlines(keepends=True)
EIP = int.from_bytes(b"EVIL", "little")
CODE, BUFFER, SLOT = 0x8048000, 0xB7000000, 0xBAAA0000


def changed(tmp_path, **files):
    names = dict(zip(("trace", "log", "events", "blocks"), WHOLE, strict=True))
    return only(write(tmp_path, WHOLE | {names[name]: text for name, text in files.items()}))


def scripted(tmp_path, data, eip, *rows):
    """One `receive` of `data`, then these instructions end to end, then a crash."""
    placed, address = [], CODE
    for code, *accesses in (("cd80",), *rows):
        placed.append((address, code, *accesses))
        address += len(code) // 2
    log = f"<receive><cycle>101</cycle><fd>0</fd><buf>{BUFFER:x}</buf><num_bytes>{len(data)}</num_bytes>"
    log += f"<read_data>{data.hex()}</read_data></receive>"
    return changed(
        tmp_path, trace=listing(*placed), log=log, blocks=None, events=EVENTS.replace(f"{EIP:x}", f"{eip:x}")
    )


def load(offset, value, size=4):
    return "Read", BUFFER + offset, size, value


def test_without_a_log_the_overwrite_is_found_but_no_offsets_are_made_up(tmp_path):
    run = changed(tmp_path, log=None)
    cause = run.crash.cause
    assert (cause.offsets, run.functions.at(cause.overwrite.step).name) == ([], "copy_bytes") and cause.doubts


def test_a_log_cut_before_the_guilty_receive_does_not_blame_an_earlier_one(tmp_path):
    run = changed(tmp_path, log=LOG[: LOG.rindex("<receive>") + 20])
    assert (run.crash.eip, run.crash.cause.offsets, codes(run)) == (EIP, [], ["truncated"])


def test_without_a_summary_the_crash_is_inferred(tmp_path):
    crash = changed(tmp_path, events=None).crash
    assert (crash.event, crash.eip, crash.cause.offsets) == (None, EIP, OFFSETS)


def test_without_a_trace_the_event_still_tells_the_crash(tmp_path):
    run = changed(tmp_path, trace=None)
    assert (run.crash.eip, run.crash.cause, len(run.calls)) == (EIP, None, 8)


@pytest.mark.parametrize("events", [EVENTS, None])
def test_a_trace_that_stops_at_an_earlier_transfer_blames_nothing(tmp_path, events):
    transfers = [at for at, line in enumerate(LINES[:-2]) if re.search(r" (ret|int 128)$", line)]
    for end in (at + extra for at in transfers[::5] for extra in (1, 2)):
        run = changed(tmp_path, trace="".join(LINES[:end]), events=events)
        assert (run.crash.cause is None and run.crash.eip == EIP) if events else run.ending == "unknown"


@pytest.mark.parametrize("trace", ["".join(LINES[:-1]), TRACE[:-4], gzip.compress(TRACE.encode())[:-4]], ids=range(3))
def test_a_trace_that_loses_only_its_very_end_still_explains_the_crash(tmp_path, trace):
    assert changed(tmp_path, trace=trace).crash.cause.offsets == OFFSETS


def test_retried_instructions_and_kernel_lines_change_nothing(tmp_path):
    def disturbed(line):
        kernel = f"{line.partition('<')[0]}<0x00000000c0100000> 58 pop eax\n"
        return line + kernel if "int 128" in line else line + kernel + line if line.startswith("inst") else line

    run, plain = changed(tmp_path, trace="".join(map(disturbed, LINES))), changed(tmp_path)
    assert (run.crash.cause.offsets, run.trace.depths, len(run.overwrites)) == (OFFSETS, plain.trace.depths, 1)
    assert compared(run, plain).steps == (None, None)


def test_relative_cycles_with_an_unlogged_call_are_aligned(tmp_path):
    trace = re.sub(r"\[51a7c(\w+)\] <", r"[ 1] [\1] CPU 0 <l:", TRACE)
    run = changed(tmp_path, trace=trace, log=re.sub(r"<transmit>.*?</transmit>", "", LOG, count=1, flags=re.S))
    assert (run.trace.facts.clock, run.crash.cause.offsets, run.crash.cause.doubts) == ("relative", OFFSETS, ())


def test_a_trace_that_starts_late_counts_the_input_before_it(tmp_path):
    start = next(at for at, line in enumerate(LINES) if "Read" in line and "b7fff005" in line and at > 400) + 1
    run = changed(tmp_path, trace="".join(LINES[start:]))
    assert run.crash.cause.offsets == OFFSETS


def test_a_write_that_nothing_recorded_ends_the_trail(tmp_path):
    cause = scripted(tmp_path, b"AAAA", 0x42424242, ("8b06", load(0, 0x42424242)), ("ffd0",)).crash.cause
    assert cause.offsets == [] and "changed it" in cause.doubts[0]


def test_masks_and_shifts_drop_the_bytes_that_they_clear(tmp_path):
    rows = ("8b06", load(0, 0x44434241)), ("c1e808",), ("2500ffffff",), ("0fc8",), ("ffe0",)
    assert scripted(tmp_path, b"ABCD", 0x434400, *rows).crash.cause.offsets == [2, 3]


def test_values_tell_which_way_a_conditional_move_went(tmp_path):
    rows = ("8b06", load(0, 0x41414141)), ("0f4507", load(4, 0x42424242)), ("50", ("Write", SLOT, 4, 0x42424242))
    cause = scripted(tmp_path, b"AAAABBBB", 0x42424242, *rows, ("c3", ("Read", SLOT, 4, 0x42424242))).crash.cause
    assert (cause.offsets, cause.doubts) == ([4, 5, 6, 7], ())


def test_input_that_only_indexes_a_table_is_told_apart(tmp_path):
    rows = ("0fb606", load(1, 9, 1)), ("ff248500900408", ("Read", 0x8049024, 4, 0x1234))
    cause = scripted(tmp_path, b"\0\x09", 0x1234, *rows).crash.cause
    assert (cause.offsets, cause.selectors) == ([], ((Channel(0), 1),))


def test_a_trail_through_the_floating_point_stack_is_admitted_to_be_lost(tmp_path):
    rows = (
        ("d906", load(0, 0x41414141)),
        ("d91c24", ("Write", SLOT, 4, 0x41414141)),
        ("c3", ("Read", SLOT, 4, 0x41414141)),
    )
    cause = scripted(tmp_path, b"AAAA", 0x41414141, *rows).crash.cause
    assert cause.offsets == [] and "fstp" in cause.doubts[0]


def test_a_return_into_data_is_placed_and_blamed_for_the_fault_there(tmp_path):
    trace = TRACE + f"inst: [ffffffffff] <{EIP:#018x}> 90\ninst: [ffffffffff] <{EIP + 1:#018x}> 0f 0b\n"
    executed = f"<event><descrip>Execution outside of code at eip {EIP:x} </descrip><event_type>1</event_type></event>"
    run = changed(
        tmp_path,
        trace=trace,
        events=EVENTS.replace(f"{EIP:x}", f"{EIP + 1:x}").replace("<event>", executed + "<event>"),
    )
    assert (run.crash.cause.offsets, [each.step for each in run.events]) == (OFFSETS, [993, 994])
    assert run.functions.at(994).name == f"loc_{EIP:x}"


def test_an_exploit_parts_from_a_poll_where_the_copy_goes_on(tmp_path):
    exploit, poll = changed(tmp_path / "a"), only(write(tmp_path / "b", texts(POLL)))
    found = compared(exploit, poll)
    assert (found.is_same_build, found.input, exploit.functions.at(found.steps[0]).name) == (True, 13, "copy_bytes")
    assert exploit.trace.flow(found.last_shared[0]).name == "BRANCH"


def test_a_long_sum_is_followed_to_every_term_and_a_longer_one_says_that_it_was_cut(tmp_path):
    terms = [("0306", load(4 * at, 1)) for at in range(150)]
    run = scripted(tmp_path, b"\1\0\0\0" * 150, 150, ("31c0",), *terms, ("ffe0",))
    assert (run.crash.cause.offsets, run.crash.cause.is_copy, run.crash.cause.doubts) == ([*range(600)], False, ())
    assert "longer than the limit" in min(run.slicer.of_pointers(["rax"], run.crash.step, 50).doubts)


def test_inferred_functions_are_the_listed_ones_under_other_names(tmp_path):
    listed, inferred = changed(tmp_path), changed(tmp_path, blocks=None)
    assert all(
        inferred.functions.at(step).entry == listed.functions.at(step).entry for step in range(listed.trace.steps)
    )
