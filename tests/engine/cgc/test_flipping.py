"""An input byte whose flipping changes a result is named, or named as a selector, or else there is a doubt."""

from random import Random

import pytest

from elench.engine.cgc.calls import Channel
from elench.engine.cgc.functions import Functions
from elench.engine.cgc.indexing import open_trace
from elench.engine.cgc.overwrites import DIVISOR, operand_cause
from elench.engine.cgc.x86.cells import FLAGS, Cell, cells
from elench.engine.source import InputError
from tests.engine.cgc.flipping.assembly import assembled
from tests.engine.cgc.flipping.machines import Emulator, Processor
from tests.engine.cgc.flipping.programs import FLAGS_IN, SIZE, SLOTS, SOURCE, TARGET, input_for, program_of
from tests.engine.cgc.flipping.sequences import sequence
from tests.engine.cgc.flipping.trials import answers, faults, slicer_of

NOISE = Random(1).randbytes(SIZE)
CARRIED = FLAGS_IN + 1  # the input that the carry flag starts with
EITHER = "a conditional move may have taken either of two values"
both_modes = pytest.mark.parametrize("bits", [32, 64])


def by_turns(*texts):
    """Each text in one mode: that of 64 bits if it needs it, and else one and the other by turns."""
    cases = [(text, 64 if at % 2 or " r" in text.replace(" rep", "") else 32) for at, text in enumerate(texts)]
    return pytest.mark.parametrize(("text", "bits"), cases)


@pytest.fixture(scope="module")
def emulator():
    return Emulator()


@pytest.fixture(scope="module")
def processor(tmp_path_factory):
    if not {"avx2", "bmi2", "fma"} <= Processor.features():
        pytest.skip("this needs Linux on an x86-64 processor with AVX2")
    machine = Processor(tmp_path_factory.mktemp("native"))
    try:
        for bits in 32, 64:
            machine.traced(program_of([], bits), NOISE)
    except (InputError, OSError) as error:
        pytest.skip(f"programs of both modes cannot be recorded here: {error}")
    return machine


@pytest.fixture
def tried(tmp_path):
    """The answers about some instructions, among which there is no silent miss and no wrong copy."""

    def run(machine, text, bits, data=NOISE):
        found = answers(machine, program_of(assembled(text, bits), bits, machine.vector), data, tmp_path)
        assert found and not faults(found, data)
        return found

    return run


def about(found, place):
    own = [each for each in found if each.place == place]
    assert {each.format for each in own} == {"monitor", "recorder.gz"}
    return own


def inexact(found, are_copies=True):
    results = [each for each in found if each.place.name != FLAGS]
    assert any(each.truth for each in results)
    return [each for each in results if not each.is_exact or (are_copies and each.truth and not each.origin.is_copy)]


def named(found, place, offset):
    return all(offset in each.truth & each.inputs for each in about(found, place))


@both_modes
@pytest.mark.parametrize(
    ("text", "place", "offset"),
    [
        pytest.param("cmpxchg [%si], ecx", Cell("rax", 1), SOURCE + 1, id="a failed cmpxchg in memory"),
        pytest.param("cmpxchg ebx, ecx", Cell("rbx", 1), SLOTS["rbx"] + 1, id="a failed cmpxchg of a register"),
        pytest.param("enter 16, 0; mov eax, [%bp]", Cell("rax", 2), SLOTS["rbp"] + 2, id="enter"),
        pytest.param("mov al, 0; mov ecx, 5; repne scasb", Cell("rcx", 0), TARGET + 2, id="repne scas"),
        pytest.param("mov eax, 0; adc eax, 0", Cell("rax", 0), CARRIED, id="adc"),
        pytest.param("mov eax, 0; rcl eax, 1", Cell("rax", 0), CARRIED, id="rcl"),
        pytest.param("cmp bl, 0x80; lahf", Cell("rax", 1), SLOTS["rbx"], id="lahf"),
    ],
)
def test_input_is_named_where_it_passes_by_an_implicit_operand(tried, emulator, text, place, offset, bits):
    found = tried(emulator, text, bits)
    assert named(found, place, offset)
    assert not any(each.origin.doubts for each in found if each.format != "monitor")


@by_turns(
    "mov eax, ebx; mov ch, dl; mov [%di+3], dx; movzx ebp, word [%si+1]",
    "mov rax, rbx; mov ecx, edx; movzx rbp, bl; movnti [rdi], rdx",
    "xchg al, bh; xchg [%di], ecx; bswap edx; movbe ebp, [%si]",
    "push %ax; push word [%si]; pop cx; pop %bx; lea edx, [%bp]",
    "lea %bp, [%di+32]; leave; mov %ax, %bp",
    "shl eax, 8; shr ebx, 16; rol ecx, 24; shld edx, ebp, 8",
    "and eax, 0xFF00FF; or ebx, 0xFF00; xor ecx, ecx; sub edx, edx",
    "mov ecx, 3; rep movsd; movsb; lodsw; mov ecx, 2; rep stosd",
    "std; mov ecx, 5; rep movsb; cld",
    "movq mm0, [%si]; punpcklbw mm0, mm1; pshufw mm1, mm1, 0x1B; movd eax, mm0",
    "movdqu xmm0, [%si+1]; movaps xmm1, xmm0; movntdq [%di], xmm1; movups [%di+19], xmm0",
    "movlpd xmm0, [%si]; movhpd xmm0, [%si+9]; movhps [%di], xmm1; movhlps xmm1, xmm0",
    "movd xmm0, eax; punpcklbw xmm0, xmm0; punpcklwd xmm0, xmm0; pshufd xmm0, xmm0, 0",
    "movq xmm0, rax; punpcklqdq xmm0, xmm1; movq rbx, xmm1; movq [rdi], xmm0",
    "palignr xmm0, [%si], 5; pslldq xmm1, 3; psrldq xmm2, 7",
    "movss xmm0, xmm1; movsd xmm1, [%si]; shufps xmm2, xmm0, 0x9C",
    "pinsrb xmm0, eax, 9; pextrw ebx, xmm0, 4; pmovzxbw xmm1, [%si]",
    "insertps xmm0, xmm1, 0x98; pblendw xmm1, [%si], 0x35; psllq xmm1, 16",
    "mov eax, 0x80030107; movd xmm1, eax; pshufb xmm0, xmm1",
)
def test_moves_keep_each_byte_apart(tried, emulator, text, bits):
    assert not inexact(tried(emulator, text, bits))


@by_turns(
    "vmovdqu ymm0, [%si+1]; vmovdqa ymm1, ymm0; vmovntdq [%di], ymm1; vmovdqu [%di+35], xmm0",
    "vmovd xmm0, eax; vpbroadcastb ymm0, xmm0; vpbroadcastd ymm1, [%si]; vmovq [%di], xmm1",
    "vinserti128 ymm0, ymm0, [%si], 1; vextracti128 [%di], ymm0, 1; vperm2i128 ymm1, ymm0, ymm1, 0x21",
    "vpalignr ymm0, ymm0, ymm1, 11; vpermq ymm1, ymm1, 0x4E",
    "vpermilps ymm0, ymm0, 0x1B; vpermilpd ymm1, [%si], 6",
    "vpunpckhbw ymm0, ymm0, ymm1; movups xmm1, [%si]; vpxor xmm2, xmm2, xmm2",
    "vmovdqu ymm0, [%si]; vzeroupper; vmovdqu [%di], ymm0",
    "rorx eax, ebx, 8; vpmovzxbd ymm0, [%si]",
)
def test_the_moves_of_avx_keep_each_byte_apart(tried, processor, text, bits):
    assert not inexact(tried(processor, text, bits))


@by_turns(
    "movsx eax, bl; movsx ecx, word [%si]; cdq",
    "movsxd rbx, ecx; cdqe; cqo",
    "xor eax, ebx; not ecx; shr edx, 3; sar ebp, 12",
    "pxor xmm0, xmm1; paddb xmm1, [%si]; pmovsxbw xmm2, xmm2",
)
def test_extensions_and_bitwise_operations_name_no_more_than_the_truth(tried, emulator, text, bits):
    assert not inexact(tried(emulator, text, bits), are_copies=False)


def test_a_search_for_a_byte_keeps_each_byte_of_its_mask_apart(tried, emulator):
    found = tried(emulator, "pxor xmm0, xmm0; pcmpeqb xmm0, [%si]; pmovmskb eax, xmm0", 64)
    assert not inexact(found, are_copies=False)


def test_a_conversion_does_not_name_what_its_register_held_before(tried, emulator):
    found = tried(emulator, "cvtsi2sd xmm0, eax; addsd xmm0, xmm0; cvttsd2si ebx, xmm0", 32)
    assert all(each.inputs == {0, 1, 2, 3} for each in about(found, Cell("rbx", 0)))


def test_a_conditional_move_is_a_copy_where_the_trace_has_the_flags(tried, emulator):
    found = tried(emulator, "stc; cmovb eax, ebx; cmovae ecx, edx", 64)
    assert not inexact([each for each in found if each.format != "monitor"])


@by_turns("mov ecx, 5; rep movsb", "mov ecx, 3; rep stosd", "and ecx, 3; inc ecx; rep lodsb", "mov ecx, 3; db e2fe")
def test_registers_are_followed_through_the_rounds_of_an_instruction(tried, emulator, text, bits):
    assert not any(each.origin.doubts for each in tried(emulator, text, bits))


def test_a_pointer_is_followed_from_a_late_round_in_a_few_links(emulator, tmp_path):
    program = program_of(assembled("and eax, 7; add esi, eax; mov ecx, 200; rep movsb", 32), 32)
    (path := tmp_path / "trace.gz").write_bytes(emulator.traced(program, NOISE).recording)
    slicer = slicer_of(open_trace(str(path)), NOISE)
    origin = slicer.of_pointers(["rsi"], slicer.trace.steps - len(program.closing) - 10, most=50)
    assert (origin.inputs, origin.doubts) == ({(Channel(0), 0)}, set())


@by_turns("imul eax, ebx", "bt eax, 3", "rcl bl, 27", "bsf eax, ebx", "rcr bx, 17")
def test_a_flag_that_is_left_undefined_may_keep_its_input(tried, processor, text, bits):
    tried(processor, text, bits)


@by_turns(
    "and eax, 56; lea %bp, [%di+%ax]; leave; lea %bx, [%sp+4]",
    "and eax, 56; sub %sp, %ax; push %bx; mov %cx, %sp",
    "and eax, 8; lea %sp, [%di+%ax]; push %bx; mov %cx, %sp",
)
def test_input_is_followed_through_the_stack_pointer(tried, emulator, text, bits):
    found = tried(emulator, text, bits)
    assert named(found, Cell("rsp", 0), 0) and not any(each.origin.doubts for each in found)


@by_turns(
    "and eax, 3; mov es, ax; mov ecx, es",
    "and eax, 3; mov gs, ax; push gs; pop %cx",
    "emms; fild dword [%si]; movq [%di], mm7",
    "fld dword [%si]; fistp dword [%di]",
    "db 66c8100000",  # an `enter` of 16 bits
    "vpsrld ymm1, ymm1, 28; vpgatherdd ymm0, [%si+ymm1*4], ymm2",
)
def test_what_is_not_followed_is_a_doubt(tried, processor, text, bits):
    assert any(each.truth and each.origin.doubts for each in tried(processor, text, bits))


@by_turns(
    "bswap ax",
    "and ebp, 8; lea %bp, [%di+%bp+32]; enter 16, 3",
    "maskmovq mm0, mm1",
    "vmaskmovps [%di], ymm1, ymm0",
    "pblendvb xmm1, xmm2",
    "mov %bx, %si; db d7",  # xlat
    "and eax, 0x8D5; push %ax; db 9d",  # popf
    "and eax, 31; add %ax, %si; add %ax, [%ax]",
)
def test_odd_operands_lose_no_input(tried, processor, text, bits):
    tried(processor, text, bits)


@both_modes
def test_a_system_call_leaves_the_registers_that_it_does_not_use(tried, processor, bits):
    assert not inexact(tried(processor, "mov eax, 24; int 0x80; mov ebx, ecx; mov eax, 0", bits))  # getuid


@pytest.mark.parametrize("text", ["pushad", "popad", "fxsave [%di]; pxor xmm1, xmm1; fxrstor [%di]"])
def test_an_access_in_scattered_pieces_keeps_its_bytes_apart(tried, emulator, text):
    tried(emulator, text, 32)


def test_input_that_selects_a_selector_is_named(emulator, tmp_path):
    program = program_of(assembled("movzx eax, al; movzx ecx, byte [esi+eax]; mov bl, [edi+ecx]", 32), 32)
    (path := tmp_path / "trace.gz").write_bytes(emulator.traced(program, NOISE).recording)
    slicer = slicer_of(trace := open_trace(str(path)), NOISE)
    cause = operand_cause(slicer, Functions(trace, ()), DIVISOR, trace.steps - 1, cells("rbx", 1))
    assert [offset for _, offset in cause.selectors] == [0, SOURCE + NOISE[0]]


def test_the_comparison_sees_a_rule_that_loses_input(emulator, tmp_path, monkeypatch):
    monkeypatch.setattr("elench.engine.cgc.goals.Goals._loaded", lambda *_: [])
    found = answers(emulator, program_of(assembled("mul byte [%si]", 32), 32), NOISE, tmp_path)
    assert all(each in faults(found, NOISE) for each in about(found, Cell("rax", 0)))


def check_sequences(machine, families, bits, count, folder):
    ran = 0
    for seed in range(count):
        random = Random(f"{families} {bits} {seed}")
        program = program_of(sequence(families.split(), bits, random, 5), bits, machine.vector)
        found = answers(machine, program, data := input_for(random), folder) or []
        assert not faults(found, data), str(program)
        if "x87" not in families and "mxcsr" not in str(program):
            doubted = [each for each in found if each.origin.doubts - ({EITHER} if each.format == "monitor" else set())]
            assert not doubted, str(program)
        ran += bool(found)
    assert ran >= count / 2


@both_modes
@pytest.mark.parametrize(
    ("families", "count"),
    [("general flags", 20), ("strings flags", 6), ("mmx", 4), ("sse", 8), ("x87 flags mmx", 4)],
)
def test_random_sequences_miss_nothing_and_doubt_only_x87_and_unseen_conditions(
    emulator, tmp_path, families, count, bits
):
    check_sequences(emulator, families, bits, count, tmp_path)


@both_modes
@pytest.mark.parametrize(("families", "count"), [("bits flags", 5), ("avx", 4)])
def test_random_sequences_of_bmi_and_avx_miss_nothing(processor, tmp_path, families, count, bits):
    check_sequences(processor, families, bits, count, tmp_path)
