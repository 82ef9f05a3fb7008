"""Real programs under the recorder, with the C library of this machine."""

import subprocess

import pytest

from elench.tui.text.cgc_wording import verdict
from tests.engine.cgc.live import PROGRAMS, built, run_of

INPUT = bytes(range(0x30, 0x30 + 72))
BUILDS = {"-O2": 8, "-m32": 4}  # with the bytes in an address
COPIES = [
    "fgets",
    "scanf",
    "getchar",
    "readv",
    "memcpy",
    "memmove",
    "strcpy",
    "strncpy",
    "strcat",
    "sprintf",
    "realloc",
]


def native(*options):
    return built(PROGRAMS / "native.c", *options)


def steers(cause, descriptor=0):
    """Whether the bad address is exactly a copy of the input at its offsets."""
    is_copy = cause.is_copy and not cause.doubts and {each[0].descriptor for each in cause.inputs} == {descriptor}
    return is_copy and cause.value == int.from_bytes(bytes(INPUT[at] for at in cause.offsets), "little")


@pytest.mark.parametrize(
    ("way", "option"),
    [
        *((each, "-O2") for each in (*COPIES, "signal", "timer", "longjmp")),
        *((each, "-m32") for each in ("readv", "memcpy", "strcpy", "sprintf", "signal")),
    ],
)
def test_a_function_pointer_is_followed_through_the_librarys_copies(tmp_path, way, option):
    run = run_of(tmp_path, INPUT, native(option), way)
    cause = run.crash.cause
    assert (cause.kind, cause.offsets, steers(cause)) == ("function pointer", [*range(40, 40 + BUILDS[option])], True)
    assert (run.crash.event.meaning, run.overwrites, run.notices) == ("SIGSEGV", [cause], [])
    assert (run.functions.at(cause.step).name, run.line(cause.step)[:9]) == ("main", "native.c:")


@pytest.mark.parametrize("options", [("-O2",), ("-m32",), ("-O2", "-static"), ("-O2", "-no-pie", "-s")], ids=" ".join)
def test_a_return_address_is_followed_however_the_program_is_linked(tmp_path, options):
    run = run_of(tmp_path, INPUT, native(*options), "stack")
    cause = run.crash.cause
    assert (cause.kind, len(cause.offsets), steers(cause)) == ("return address", BUILDS[options[0]], True)
    assert run.functions.at(cause.step).name.startswith("sub_" if "-s" in options else "smash")


@pytest.mark.parametrize("option", BUILDS)
@pytest.mark.parametrize("way", ["file", "mmap", "socket", "recvmsg"])
def test_files_and_sockets_are_input_too(tmp_path, way, option):
    (path := tmp_path / "inpüt").write_bytes(INPUT)
    cause = run_of(tmp_path, INPUT, native(option), way, path).crash.cause
    assert cause.offsets[0] == 40 and (descriptor := cause.inputs[0][0].descriptor) > 2 and steers(cause, descriptor)
    assert cause.received.call.file.startswith(str(path) if way in ("file", "mmap") else "socket:")


@pytest.mark.parametrize(
    ("way", "signal", "kind", "offsets"),
    [("pointer", "SIGSEGV", "data pointer", [*range(8, 16)]), ("divide", "SIGFPE", "divisor", [3, 5])],
)
def test_a_fault_is_blamed_on_its_own_operand(tmp_path, way, signal, kind, offsets):
    crash = run_of(tmp_path, INPUT, native("-O2"), way).crash
    assert (crash.event.meaning, crash.cause.kind, crash.cause.offsets) == (signal, kind, offsets)


def test_a_smashed_canary_is_followed_from_the_abort(tmp_path):
    crash = run_of(tmp_path, INPUT, native("-O2", "-fstack-protector-all"), "stack").crash
    assert (crash.event.meaning, crash.cause.kind, len(crash.cause.offsets)) == ("SIGABRT", "stack canary", 8)
    assert steers(crash.cause)


@pytest.mark.parametrize(("way", "writer"), [("fstat", "fstat"), ("argument", "execve")])
def test_what_the_kernel_wrote_is_not_blamed_on_the_input(tmp_path, way, writer):
    cause = run_of(tmp_path, INPUT, native("-O2"), way, "A" * 60).crash.cause
    assert not cause.inputs and not cause.doubts and writer in cause.trail[-1].call.name


@pytest.mark.parametrize(("way", "signal"), [("abort", "SIGABRT"), ("trap", "SIGTRAP")])
def test_a_signal_that_the_program_raises_blames_nothing(tmp_path, way, signal):
    crash = run_of(tmp_path, INPUT, native("-O2"), way).crash
    assert (crash.event.meaning, crash.cause) == (signal, None)


@pytest.mark.parametrize("way", ["sort", "timer"])
def test_a_clean_run_ends_as_it_does_untraced_with_no_alarm(tmp_path, way):
    run = run_of(tmp_path, INPUT[:20], native("-O2"), way)
    status = subprocess.run([native("-O2"), way], input=INPUT[:20]).returncode
    assert (run.ending, run.recorded.status, run.overwrites, run.sent.leaks) == ("exit", status, [], [])
    assert run.trace.depth(run.trace.steps - 1) < 8


def test_each_recorded_read_has_the_value_that_was_last_written(tmp_path):
    run = run_of(tmp_path, INPUT, native("-O2"), "sprintf")
    reads = (each for each in map(run.trace.access, range(run.trace.accesses)) if not each.is_write)
    pairs = [(each, run.memory.before(each.address, each.step, each.number, True)) for each in reads]
    known = [(each.byte(each.address), last.byte(each.address)) for each, last in pairs if last]
    assert len(known) > 100 and all(read == written for read, written in known)


def test_the_trace_starts_at_the_entry_point_or_where_it_is_told(tmp_path):
    def first(**wishes):
        run = run_of(tmp_path, INPUT, native("-O2"), "stack", **wishes)
        return run, run.functions.at(0).name

    assert first()[1] == "_start"
    assert first(start="loader", most=50)[1].startswith(("_start", "ld:", "loc_"))
    run, name = first(start="smash")
    assert name.startswith("smash") and steers(run.crash.cause)


@pytest.mark.parametrize("where", [(), ("in mapped memory",)])
def test_input_that_was_copied_before_the_start_is_a_doubt(tmp_path, where):
    cause = run_of(tmp_path, INPUT, native("-O2"), "late", *where, start="finish").crash.cause
    assert (cause.inputs, cause.doubts) == ((), ("input may have been copied before the trace began",))


def test_two_files_on_one_descriptor_are_told_apart(tmp_path):
    paths = [tmp_path / "one", tmp_path / "other"]
    for each in paths:
        each.write_bytes(INPUT)
    cause = run_of(tmp_path, b"", native("-O2"), "files", *paths).crash.cause
    assert verdict(cause).endswith("input offsets 0 to 3 of one and input offsets 0 to 3 of other.")


def test_each_byte_that_indexes_a_table_is_named(tmp_path):
    cause = run_of(tmp_path, INPUT, native("-O0"), "table").crash.cause
    assert (cause.inputs, [offset for _, offset in cause.selectors], cause.doubts) == ((), [*range(40, 48)], ())


@pytest.mark.parametrize(
    ("code", "kind", "offsets"),
    [(b"\x90\x48\xb8ABCDEFGH\xff\xe0", "function pointer", [*range(1, 11)]), (b"\x90\x0f\x0b", "code", [1])],
)
def test_input_that_runs_as_code_is_blamed(tmp_path, code, kind, offsets):
    cause = run_of(tmp_path, code, native("-O2"), "code").crash.cause
    assert (cause.kind, cause.offsets) == (kind, offsets)


def test_a_length_that_runs_a_copy_off_the_end_is_named_though_it_is_not_in_the_pointer(tmp_path):
    crash = run_of(tmp_path, INPUT, native("-O0"), "length").crash
    assert (crash.cause.inputs, [offset for _, offset in crash.tested]) == ((), [4, 5])
