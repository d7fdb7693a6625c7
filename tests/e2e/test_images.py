"""Several ELFs: a bootloader and its application, or one for each core."""

import subprocess
from pathlib import Path

import pytest

from harness import import_bytes, query, run, run_json
from itm_packets import after, handler_run, sample
from saved_streams import frames
from virtual_firmware import symbol

BOOT_AT, APP_AT = 0x08000000, 0x08008000


def build(path, address, *flags):
    subprocess.run(
        ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-O1", "-g", "-nostdlib", "-ereset", *flags,
         f"-Wl,-n,--section-start=.vectors={address:#x},-Ttext={address + 0x80:#x}",
         "-Wl,-Tbss=0x20000000", Path(__file__).parent / "firmware/two_images.c", "-o", path],
        check=True)
    return path


@pytest.fixture(scope="module")
def elfs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    return (build(folder / "boot.elf", BOOT_AT), build(folder / "app.elf", APP_AT, "-DAPPLICATION"),
            build(folder / "clash.elf", BOOT_AT, "-DAPPLICATION"))


def samples_of(recording, *flags):
    return {row["name"]: row["samples"] for row in query("profile", recording, *flags)["functions"]}


def names_of(recording, *flags):
    return {row["number"]: (row["name"], row["handler"])
            for row in query("exceptions", recording, *flags)["exceptions"]}


def phase(elf, function, count):
    return (sample(symbol(elf, function) & ~1) + after(100)) * count + handler_run(16, 50, 20)


def test_the_recording_keeps_every_image_and_each_names_its_own_time(tmp_path, elfs):
    boot, app = (tmp_path / elf.name for elf in elfs[:2])
    for copy, elf in zip((boot, app), elfs):
        copy.write_bytes(elf.read_bytes())
    recording = import_bytes(tmp_path, phase(boot, "boot_work", 30) + after(5000)
                             + phase(app, "app_work", 70), "--elf", app, "--elf", boot)
    boot.unlink()
    app.unlink()
    assert samples_of(recording) == {"boot_work": 30, "app_work": 70}
    assert names_of(recording, "--to", "5000cycles")[16] == ("USB", "USB_IRQHandler")
    assert names_of(recording, "--from", "5000cycles")[16] == ("TIM2", "TIM2_IRQHandler")
    assert samples_of(recording, "--elf", elfs[0]) == {"boot_work": 30, "(unknown)": 70}
    assert samples_of(recording, "--elf", elfs[0], "--elf", elfs[1])["app_work"] == 70


def test_a_name_that_both_have_needs_its_image(tmp_path, elfs):
    boot, app, _ = elfs
    recording = import_bytes(tmp_path, phase(boot, "reset", 3) + phase(app, "reset", 5),
                             "--elf", boot, "--elf", app)
    rows = query("profile", recording)["functions"]
    assert [(row["name"], row["image"], row["samples"]) for row in rows] == [
        ("reset", "app.elf", 5), ("reset", "boot.elf", 3)]
    refusal = run("query", "annotate", "--recording", recording, "--function", "reset", status=2)
    assert "boot.elf!reset" in refusal.stderr and "app.elf!reset" in refusal.stderr
    assert query("annotate", recording, "--function", "boot.elf!reset")["samples"] == 3


def test_images_that_overlap_are_refused_unless_each_has_a_core(tmp_path, elfs):
    boot, _, clash = elfs
    (tmp_path / "pin").write_bytes(b"\xff\xff\xff\x7f" + frames(1, phase(boot, "boot_work", 40))
                                   + frames(2, phase(clash, "app_work", 40)))
    command = ["import", tmp_path / "pin", "-o", tmp_path / "run.swodb", "--force"]
    for flags in (["--elf", boot, "--elf", clash], ["--elf", f"0={boot}", "--elf", clash]):
        error = run_json(*command, *flags, status=2)["error"]
        assert error["code"] == "images_overlap"
        assert "boot.elf and clash.elf" in error["message"] and "--elf 1=" in error["hint"]
    assert not (tmp_path / "run.swodb").exists()
    run(*command, "--elf", f"0={boot}", "--elf", f"1={clash}")
    for core, name in enumerate(["boot_work", "app_work"]):
        assert samples_of(tmp_path / "run.swodb", "--core-index", core) == {name: 40}


def test_a_config_file_names_several_beside_it(tmp_path, elfs):
    boot, app, _ = elfs
    (boot.parent / "both.ini").write_text("elf = boot.elf\nelf = 0=app.elf\n")
    recording = import_bytes(tmp_path, phase(boot, "boot_work", 2) + phase(app, "app_work", 1),
                             "--config", boot.parent / "both.ini")
    assert samples_of(recording) == {"boot_work": 2, "app_work": 1}


def test_handlers_follow_vtor_in_a_live_capture(tmp_path, elfs):
    """With no samples, only VTOR can tell. The bootloader hands over at cycle 300,000."""
    boot, app, _ = elfs
    recording = tmp_path / "live.swodb"
    run("record", "--probe", "virtual", "--clock", "1M", "--elf", app, "--elf", boot, "--reset",
        "--exceptions", "--duration", "0.8s", "-o", recording)
    assert names_of(recording, "--to", "100000cycles")[15] == ("SysTick", "boot_tick")
    assert names_of(recording, "--from", "600000cycles")[15] == ("SysTick", "app_tick")
    notes = query("exceptions", recording)["notes"]
    assert "vector_table_changed" in [note["code"] for note in notes]
