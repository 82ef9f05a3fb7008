"""The rules of instructions that no machine here runs: those of AVX-512, and whatever else decodes."""

from random import Random

import pytest

from elench.engine.cgc.indexing import open_trace
from elench.engine.cgc.x86.cells import CONSTANT, EVERY_LOAD, LOAD, SIZES, STORE, How, cells
from elench.engine.cgc.x86.decoding import LONGEST, first_instruction
from elench.engine.cgc.x86.effects import effect_of
from tests.engine.cgc.flipping.assembly import assembled, drawn, forms
from tests.engine.cgc.flipping.programs import AREA, CODE
from tests.engine.cgc.flipping.trials import slicer_of

DATA, OUT = bytes(range(1, 129)), AREA + 0x1000


def check_effect(code, bits):
    rules = effect_of.__wrapped__(code, bits).rules
    assert all(len(each.sources) == 1 for each in rules.values() if each.how == How.COPY), code.hex()
    for cell in set(rules).union(*{each.sources for each in rules.values()}):
        assert cell.name in (LOAD, STORE, CONSTANT, EVERY_LOAD.name) or 0 <= cell.at < SIZES[cell.name], code.hex()


def test_every_encoding_has_an_effect():
    random, done = Random(1), set()
    cases = [(form, bits) for bits in (32, 64) for own in forms(bits).values() for form in own]
    random.shuffle(cases)
    for form, bits in cases:
        if form.code not in done and (code := drawn(form, bits, random, "[esi+4]")):
            check_effect(code, bits)
            done.add(form.code)
    assert len(done) > 4000


@pytest.mark.parametrize("bits", [32, 64])
def test_any_bytes_have_an_effect(bits):
    random = Random(bits)
    for _ in range(600):
        code = random.choice((b"", b"", b"\x0f", b"\x66", b"\x67")) + random.randbytes(LONGEST)
        found = first_instruction(code, bits)
        check_effect(code[: random.randrange(3) if found is None else found.len], bits)


def load(offset, size):
    return f"mr={AREA + offset:#x}:{DATA[offset : offset + size].hex()}"


def store(data, old=b""):
    return f"mr={OUT:#x}:{old.hex()}," * bool(old) + f"mw={OUT:#x}:{data.hex()}"


@pytest.fixture
def written(tmp_path):
    """The origin of each byte at OUT, after a read of DATA and these instructions, each with its accesses."""

    def run(size, *rows):
        lines, address, before = [], CODE, "rsp=0x7000"
        for text, *accesses in (("syscall",), *rows, ("nop",)):
            (code,) = assembled(text, 64)
            lines.append(f"rip={address:#x},op={code.hex()}" + f",{before}" * bool(before) + "\n")
            address, before = address + len(code), ",".join(accesses)
        (path := tmp_path / "trace").write_text("".join(lines))
        slicer = slicer_of(open_trace(str(path)), DATA)
        return [slicer.of_memory(OUT + at, len(rows)) for at in range(size)]

    return run


def offsets(origins):
    return [sorted(offset for _, offset in each.inputs) for each in origins]


@pytest.mark.parametrize(("register", "size"), [("xmm16", 16), ("ymm17", 32), ("zmm31", 64), ("zmm0", 64)])
def test_the_copy_of_an_evex_memcpy_keeps_each_byte_apart(written, register, size):
    origins = written(
        size,
        (f"vmovdqu64 {register}, [rsi]", load(3, size)),
        ("vmovdqu64 zmm18, [rsi]", load(64, 64)),
        (f"vmovntdq [rdi], {register}", store(DATA[3 : 3 + size])),
    )
    assert offsets(origins) == [[3 + at] for at in range(size)]
    assert all(each.is_copy and not each.doubts for each in origins)


def test_vzeroupper_leaves_the_upper_sixteen_registers(written):
    rows = ("vmovdqu64 ymm16, [rsi]", load(0, 32)), ("vzeroupper",), ("vmovdqu64 [rdi], ymm16", store(DATA[:32]))
    assert offsets(written(32, *rows)) == [[at] for at in range(32)]


def test_the_masked_store_of_an_evex_memset_names_its_byte_and_its_length(written):
    origins = written(
        32,
        ("movzx esi, byte [rbx]", load(0, 1)),
        ("movzx edx, byte [rbx+4]", load(4, 1)),
        ("vpbroadcastb ymm16, esi",),
        ("mov ecx, 0xFFFFFFFF",),
        ("bzhi ecx, ecx, edx",),
        ("kmovd k1, ecx",),
        ("vmovdqu8 [rdi]{k1}, ymm16", store(DATA[:1] * 5 + bytes(27), old=bytes(32))),
    )
    assert offsets(origins) == [[0, 4]] * 5 + [[4]] * 27
    assert not any(each.doubts for each in origins)


def test_a_masked_load_names_both_what_it_brings_and_what_it_may_leave(written):
    origins = written(
        16,
        ("vmovdqu64 xmm16, [rsi]", load(0, 16)),
        ("kmovw k1, [rsi+16]", load(16, 2)),
        ("vpaddb xmm16{k1}, xmm17, [rsi+32]", load(32, 16)),
        ("vmovdqu64 [rdi], xmm16", store(bytes(16))),
    )
    assert offsets(origins) == [[at, 16, 17, 32 + at] for at in range(16)]


def test_the_length_from_an_evex_strlen_names_the_string(written):
    origins = written(
        1,
        ("vmovdqu64 ymm16, [rsi+64]", load(64, 32)),
        ("vpxorq xmm16, xmm16, xmm16",),
        ("vpcmpb k0, ymm16, [rsi], 0", load(0, 32)),
        ("kmovd eax, k0",),
        ("tzcnt eax, eax",),
        ("mov [rdi], al", store(b"\x20")),
    )
    assert offsets(origins) == [list(range(32))] and not origins[0].doubts


def test_a_ternary_operation_names_one_byte_of_each_operand(written):
    origins = written(
        32,
        ("vmovdqu64 ymm16, [rsi]", load(0, 32)),
        ("vmovdqu64 ymm17, [rsi+32]", load(32, 32)),
        ("vpternlogd ymm16, ymm17, [rsi+64], 0xDE", load(64, 32)),
        ("vmovdqu64 [rdi], ymm16", store(bytes(32))),
    )
    assert offsets(origins) == [[at, 32 + at, 64 + at] for at in range(32)]


def test_restoring_the_processor_s_state_puts_the_masks_in_doubt():
    rules = effect_of(*assembled("xrstor [rdi]", 64), 64).rules
    assert {rules[cell].how for name in ("k1", "mm0", "v16") for cell in cells(name, 8)} == {How.OPAQUE}
