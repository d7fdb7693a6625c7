"""`swoscope plan`, as a user runs it."""

import csv

import pytest

from harness import FIRMWARE, import_bytes, query, run, run_json

G4 = ("--device", "stm32g474re", "--clock", "170 mhz", "--probe", "stlink")
CONTROLS = {"pc_sampling", "pc_polling", "exceptions", "counters", "cycle_event", "watches",
            "console", "manchester"}


@pytest.mark.sanitized
def test_the_default_is_a_profile_over_the_pin():
    plan = run_json("plan", *G4)
    assert (plan["core"], plan["comparators"]) == ("Cortex-M4", 4)
    assert (plan["capability_source"], plan["pc_source"]) == ("part_number", "swo")
    assert plan["profile_line"] == "10,376 samples a second over SWO (one per 16384 cycles)"
    assert set(plan["controls"]) == CONTROLS
    assert plan["budget"]["capacity"] == 200_000 and not plan["budget"]["will_overflow"]
    assert plan["budget"]["assumptions"]
    assert plan["registers"][0]["address"] == 0xE000EDFC
    assert plan["registers"][-1]["address"] == 0xE0001000


def test_intervals_that_the_pin_cannot_carry_are_named():
    # Five bytes a sample: 170e6 * 5 / 160e3 = 5313 cycles at the least.
    rows = list(csv.DictReader(run("plan", *G4, "--timestamps", "off", "--csv").stdout.split()))
    assert len(rows) == 31
    assert [int(r["cycles"]) for r in rows if r["fits"] == "true"] == list(range(6144, 16385, 1024))
    assert "64 to 5120 cycles" in run("plan", *G4, "--timestamps", "off").stdout


@pytest.mark.sanitized
def test_an_overflow_comes_with_settings_that_fit():
    text = run("plan", *G4, "--pc-interval", 1024).stdout
    assert "will overflow" in text and "--pc-interval 9216" in text


def test_a_setting_that_cannot_run_is_reported_and_is_no_error():
    plan = run_json("plan", "--device", "STM32G071RB", "--probe", "stlink", "--exceptions")
    assert plan["controls"]["exceptions"]["available"] is False
    assert plan["controls"]["exceptions"]["code"] == plan["refusals"][0]["code"] == "no_itm"
    assert plan["profile_line"] == "polled through the ST-Link, as fast as it allows"


@pytest.mark.parametrize("flags, nearest", [
    (["--pc-interval", "1000"], "1024"),
    ([f"--watch=0x2000000{n}:1" for n in range(5)], "remove 1"),
    (["--probe", "stlnk"], "stlink"),
    (["--core", "Cortex-M44"], "Cortex-M4"),
    (["--elf", FIRMWARE / "motor.elf", "--watch", "motor_sped"], "motor_speed"),
])
@pytest.mark.sanitized
def test_wrong_settings_name_the_nearest(flags, nearest):
    error = run_json("plan", *flags, status=2)["error"]
    assert nearest in error["message"] + error["hint"]


@pytest.mark.sanitized
def test_a_watch_by_name_takes_its_variable_s_place():
    plan = run_json("plan", *G4, "--elf", FIRMWARE / "motor.elf", "--watch", "motor_speed:data-rw")
    watch, = plan["sources"]["watches"]
    written = {row["name"]: row["value"] for row in plan["registers"]}
    assert watch["name"] == "motor_speed" and watch["address"] >> 28 == 2
    assert (written["DWT_COMP0"], written["DWT_FUNCTION0"]) == (watch["address"], 2)


@pytest.mark.sanitized
def test_like_takes_the_rates_and_the_clock_from_a_recording(tmp_path):
    # Each 1,024 cycles: one run of SysTick, one sleep wrap and one write of the watched word.
    stream = "0E 0F 10 0E 0F 20 0E 00 30  05 04  8F 01 00 00 00  C0 FF 07 " * 500
    watch = ("--watch", "a@0x20000000")
    earlier = import_bytes(tmp_path, stream, "--clock", "2048k", *watch)
    plan = run_json("plan", "--like", earlier, "--counters", "sleep,lsu", "--exceptions", *watch)
    rows = {row["source"]: row for row in plan["budget"]["sources"]}
    assert plan["clock_hz"] == 2_048_000
    for source in "sleep", "exceptions", "watch_0":
        assert rows[source]["events_per_second"] == pytest.approx(2000)
        assert "as recorded" in rows[source]["assumption"]
    assert "assumed" in rows["lsu"]["assumption"]


def test_like_takes_sleep_from_samples_and_distrusts_a_lossy_run(tmp_path):
    def sleep_wraps_a_second(stream):
        earlier = import_bytes(tmp_path, stream, "--clock", "2560k")
        plan = run_json("plan", "--like", earlier, "--counters", "sleep")
        return plan["budget"]["sources"][0]["events_per_second"]

    quarter_asleep = ("15 00 C0 FF 07 " + "17 00 01 00 08 C0 FF 07 " * 3) * 100
    assert sleep_wraps_a_second(quarter_asleep) == pytest.approx(2500)
    assert sleep_wraps_a_second("70 " + quarter_asleep) == pytest.approx(5000)


def test_the_budget_is_a_little_above_what_the_board_sends(tmp_path):
    flags = ("--counters", "all", "--exceptions", "--pc-interval", 1024, "--swo-freq", "4M")
    recording = tmp_path / "run.swodb"
    run("record", "--probe", "virtual", "--elf", FIRMWARE / "motor.elf", *flags, "-o", recording,
        "--duration", 1)
    overview = query("overview", recording)
    budget = run_json("plan", "--like", recording, *flags)["budget"]
    assert 1 < budget["bytes_per_second"] / (overview["bytes"] / overview["seconds"]) < 1.25
