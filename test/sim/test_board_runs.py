import subprocess
import time

import pytest
import serial

import simboard


def test_spans_count_cycles_and_stack_exactly(each_probe):
    report = simboard.run(each_probe, b"s").report
    assert report.spans[1].cycles.total == 0
    assert report.spans[2].count == 2
    assert report.spans[2].cycles == simboard.Statistic(total=40, min=10, max=30, mean=20)
    assert report.spans[2].peak_stack == 0
    return_address = {"atmega2560": 3, "atmega328p": 2}[report.mcu]
    saved_frame_pointer = 2
    assert report.spans[3].peak_stack == 300 + saved_frame_pointer + return_address
    assert 256 + 300 < report.peak_stack < 256 + 300 + 50


def test_sizes_are_those_of_the_elf(each_probe):
    rows = subprocess.check_output(["avr-size", "-A", each_probe], text=True).splitlines()
    sizes = dict(row.split()[:2] for row in rows if row.startswith("."))
    text, data, bss = (int(sizes[section]) for section in (".text", ".data", ".bss"))
    report = simboard.run(each_probe, b"q").report
    assert (report.flash, report.static_ram) == (text + data, data + bss)


def test_a_hex_file_runs_as_its_elf_does(each_probe):
    elf = simboard.run(each_probe, b"maq")
    from_hex = simboard.run(each_probe.hex, b"maq", mcu=elf.report.mcu)
    assert (from_hex.output, from_hex.report.cycles) == (elf.output, elf.report.cycles)


def test_analog_pins_read_near_half_the_supply(each_probe):
    assert 400 < int(simboard.run(each_probe, b"aq").text.splitlines()[1]) < 620


@pytest.mark.parametrize(
    ("command", "exit_code", "cause"),
    [
        (b"!o", 3, "invalid opcode"),
        (b"!z", 3, "reset vector"),
        (b"!i", 3, "reset vector"),
        (b"!b", 3, "blank flash"),
        (b"!f", 3, "out of flash"),
        (b"!w", 3, "wrote outside RAM"),
        (b"!s", 3, "stack grew into static data"),
        (b"!h", 4, "endless loop with interrupts off"),
        (b"", 4, "after 2000000 cycles"),
    ],
)
def test_a_crash_or_hang_ends_the_run_with_its_cause(each_probe, command, exit_code, cause):
    run = simboard.run(each_probe, command, check=False, max_cycles=2_000_000)
    assert run.exit_code == exit_code
    assert cause in run.report.message
    with pytest.raises(simboard.BoardError, match=cause):
        simboard.run(each_probe, command, max_cycles=2_000_000)


def test_a_crash_on_a_port_is_raised_when_the_block_ends(probe):
    def crash_unnoticed():
        with simboard.Board(probe, run_for=20) as board, serial.Serial(board.port, 115200) as port:
            port.write(b"!z")
            while board.running:
                time.sleep(0.01)

    with pytest.raises(simboard.BoardError, match="reset vector"):
        crash_unnoticed()


@pytest.mark.parametrize("command", [b"d", b"D"], ids=["spinning", "asleep"])
def test_the_watchdog_resets_the_board_and_is_counted(each_probe, command):
    run = simboard.run(each_probe, command, until="boot 8", max_cycles=2_000_000)
    assert run.text == "boot 1\nboot 8\n"
    assert run.report.watchdog_resets == 1
    assert 0.030 < run.report.cycles / 16e6 < 0.036


def test_a_run_can_end_at_a_simulated_time(probe):
    report = simboard.run(probe, run_for=0.05).report
    assert report.ending == "finished"
    assert 800_000 <= report.cycles < 800_020


def test_unusable_firmware_is_refused_with_a_sentence(probe, tmp_path):
    records = probe.hex.read_text().splitlines(keepends=True)
    cases = {
        "No such file": None,
        "neither an ELF nor": b"void setup() {}",
        "is cut short": probe.elf.read_bytes()[:500],
        r"is cut short\.": "".join(records[:-1]).encode(),
        "damaged record, number 2": (records[0] + records[1].replace("10", "11", 1)).encode(),
        "not an ELF file for an AVR": simboard.board_program().read_bytes(),
    }
    for sentence, contents in cases.items():
        if contents is not None:
            (tmp_path / "firmware").write_bytes(contents)
        with pytest.raises(simboard.BoardError, match=sentence):
            simboard.run(tmp_path / "firmware")


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"mcu": "atmega328p"}, "not built for the atmega328p"),
        ({"torn": 256}, "--torn takes"),
        ({"stuck": [4096]}, "past the EEPROM"),
        ({"cut_at_write": 0}, "--cut-at-write"),
    ],
)
def test_a_bad_option_is_refused_with_a_sentence(probe, options, sentence):
    with pytest.raises(simboard.BoardError, match=sentence):
        simboard.run(probe, **options)
