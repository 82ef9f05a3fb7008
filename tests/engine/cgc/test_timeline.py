"""The browser and the timeline, driven by keys."""

from contextlib import contextmanager

import pytest

from elench.engine.cgc.instructions import Flow
from elench.tui.app.widgets.footer import bindings_of
from tests.engine.cgc.artifacts import POINTER, POLL, RECORDED, SMASH, TREE, folder_of, listing, saved, texts, write
from tests.engine.cgc.imported import in_tenets_format
from tests.tui.app.driver import opened


@contextmanager
def timeline(path, size=(160, 50)):
    with opened(path, size, settle=False) as driver:
        driver.until(lambda: getattr(driver.document, "run", None))
        yield driver


def test_the_browser_shows_the_tree_opens_a_replay_and_compares_it():
    with opened(TREE, settle=False) as driver:
        screen = driver.until(lambda: len(driver.document.surveyed) == 5)
        assert "_MG (patched)" in screen and screen.count("✗ crash") == 2
        driver.press("down", "enter")
        assert POINTER in driver.until(lambda: driver.document.run)
        driver.press("d", *"000001", "enter")
        assert "They part after 150 instructions" in driver.until(lambda: driver.app.screen.is_modal)
        assert "#151 set_motto" in driver.press("escape")
        assert "Replays" in driver.press("q")


def test_one_key_leads_from_the_crash_to_its_input_and_others_follow_the_bytes():
    with timeline(folder_of(SMASH), (80, 24)) as driver:
        cursor = driver.view.cursor
        assert "#993 sign+0x4c  crash" in driver.screen
        screen = driver.press("i")
        assert "[45 56 49 4c]" in screen and "input offsets 42 to 45" in screen and "receive 32" in screen
        assert "copy_bytes+0x1f reads 0xb7fff01c" in driver.press("a")
        assert "receive writes 0xb7fff01c" in driver.press("w")
        assert "allocate writes" in driver.press("A")
        assert "copy_bytes+0x22 writes 0xbaaaaebc" in driver.press("X", "w")
        assert "offset 42" in driver.press("o")
        driver.press("u")
        assert cursor.step == 992


def test_stepping_goes_both_ways_and_the_panes_follow():
    with timeline(folder_of(SMASH)) as driver:
        cursor = driver.view.cursor
        trace = cursor.trace
        screen = driver.press("V")
        assert "overwrites a return address" in screen and "═1═▶ stack" in screen
        assert all(each in screen for each in ("copy_bytes+0x22", "sign+0x10", "serve+0x58", "_start+0x6", "▶ 1"))
        for keys, flows in ("sS", {Flow.TRAP}), ("cC", {Flow.CALL, Flow.RETURN}):
            for name, direction in zip(keys, (1, -1), strict=True):
                before = cursor.step
                driver.press(name)
                assert trace.flow(cursor.step) in flows and (cursor.step - before) * direction > 0
        driver.press("b", "b", "B")
        assert trace.address(cursor.step) in cursor.run.functions.at(cursor.step).blocks
        driver.press("t", *"100", "enter", "right", "right", "left", "m", "G", "'", "enter")
        assert cursor.step == 100
        driver.press("t", *f"@{trace.cycle(500):x}", "enter")
        assert cursor.step == 500
        assert "checksum  " in driver.press("t", *"checksum", "enter").split("\n")[-2]
        assert "0x804b00c, pinned" in driver.press("t", *"0x804b00c", "enter")
        assert "The cycles run from" in driver.press("t", "@", "1", "enter")


def test_a_leak_opens_at_its_read_and_one_key_leads_to_its_length():
    with timeline(RECORDED / "heartbleed", (80, 24)) as driver:
        assert "memcpy+0xf  bare.c:23  reads what leaks" in driver.screen
        screen = driver.press("i")
        assert "48[00 41]62" in screen and "the request: read 7 bytes" in screen


def test_the_registers_follow_the_cursor_and_lead_to_their_writes_and_their_origin():
    with timeline(RECORDED / "heartbleed") as driver:
        view, cursor = driver.view, driver.view.cursor
        driver.press("v")
        while view.pane is not view.registers:
            driver.press("tab")
        assert ">rdx 0000000000000044 " in driver.press("down", "down")
        sent = cursor.step
        assert "writes rdx" in driver.press("w") and ">rdx 0000000000000044*" in driver.screen
        written = cursor.step
        assert written < sent and cursor.trace.instruction(written).text.split()[1].startswith("rdx,")
        driver.press("W")
        assert cursor.step > sent
        assert "rdx was computed from input offsets 39 to 40" in driver.press("u", "o")


def test_without_their_values_the_registers_show_what_copies_tell():
    with timeline(folder_of(SMASH)) as driver:
        driver.press("i")
        while driver.view.pane is not driver.view.registers:
            driver.press("tab")
        assert "ebx 00000000" in driver.screen and "esp ········" in driver.screen


def test_the_next_write_of_a_byte_passes_over_its_reads():
    with timeline(RECORDED / "heartbleed") as driver:
        driver.press("t", *"47", "enter")
        assert "#111: read writes 0x403000" in driver.press("W")


def test_zoom_pan_and_play():
    with timeline(folder_of(POLL)) as driver:
        cursor = driver.view.cursor
        assert "#1 to #220 of 882" in driver.press("+", "+")
        assert "#56 to #275 of 882" in driver.press("L")
        assert "#1 to #882" in driver.press("0")
        driver.press("t", *"300", "enter", "m", "g", *">>>>", "space")
        driver.until(lambda: not driver.view.is_playing)
        assert cursor.step == 299


@pytest.mark.parametrize(
    "files",
    [
        texts(),
        {"r.txt": listing((0x1000, "90"))},
        texts() | {"run.txt": None},
        saved(),
        {"r.log": in_tenets_format(saved()["trace.txt"]).replace("=0x40", "=0xfffff80000000")},
    ],
    ids=range(5),
)
def test_every_key_works_in_every_pane_at_any_size_in_ascii(tmp_path, files):
    if "blocks.txt" in files:
        files = files | {"blocks.txt": files["blocks.txt"].replace("sign", "[b]\x1b日本")}
    with opened(write(tmp_path, files), (80, 24), "none", False, settle=False) as driver:
        driver.until(lambda: getattr(driver.document, "run", None) or getattr(driver.document, "surveyed", None))
        if not hasattr(driver.document, "run"):
            driver.press("enter")
            driver.until(lambda: driver.document.run)
        names = [each.key.split(",")[0] for each in bindings_of(driver.view) if each.key not in ("t", "'", "space")]
        for size in (80, 24), (24, 9), (130, 40):
            driver.resize(*size)
            for _ in driver.view.panes():
                assert len(driver.press("tab", *names, "down", "G", "g", "enter").split("\n")) == size[1]
                assert driver.view.text()
        assert driver.press("X").isascii() and "\x1b" not in driver.screen and "?" * 5 not in driver.screen
