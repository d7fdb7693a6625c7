"""What `make install` and `make deb` give, used as from outside the checkout."""

import json
import os
import re
import shlex
import subprocess

import pytest

from harness import FIRMWARE, ROOT, query


def sh(*command, env=(), status=0, **options):
    done = subprocess.run(list(map(str, command)), env={**os.environ, **dict(env)}, text=True,
                          capture_output=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout if status == 0 else done.stderr


def install(action, prefix, status=0, **variables):
    return sh(ROOT / "scripts/install.sh", action, status=status,
              env={"PREFIX": str(prefix), **variables})


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    install("install", folder := tmp_path_factory.mktemp("prefix"))
    return folder


@pytest.fixture(scope="module")
def demo(prefix, tmp_path_factory):
    """A folder where a moved tree ran the demo, with a list of the files that it touched."""
    folder = tmp_path_factory.mktemp("demo")
    sh("cp", "-al", prefix, moved := folder / "my tools: new")
    (folder / "link").symlink_to(moved / "bin/swoscope")
    sh("strace", "-f", "--seccomp-bpf", "-etrace=%file", "-o", "touched", "./link", "demo", "-o",
       "demo.swodb", "--duration", "500ms", cwd=folder)
    return folder


def test_a_moved_tree_runs_the_demo_and_needs_nothing_of_the_checkout(demo):
    assert query("overview", demo / "demo.swodb")["pc_samples"]["count"]
    touched = (demo / "touched").read_text()
    assert "my tools: new/bin/swoscope-board" in touched and str(ROOT) not in touched


def test_the_demos_come_whole_and_with_their_source(prefix, demo):
    for elf in FIRMWARE.glob("*.elf"):
        assert (prefix / "share/swoscope/firmware" / elf.name).read_bytes() == elf.read_bytes()
    assert "int32_t fir_filter(" in sh("./link", "query", "annotate", "--function", "fir_filter",
                                       "--recording", "demo.swodb", cwd=demo)


def test_pytest_finds_the_installed_fixture(prefix, tmp_path):
    site, = prefix.glob("lib/python3*/site-packages")
    assert "swoscope_target" in sh("/usr/bin/python3", "-B", "-m", "pytest", "--fixtures",
                                   cwd=tmp_path, env={"PYTHONPATH": site})


def pkg_config(prefix, *flags):
    folder = next(prefix.rglob("swoscope.pc")).parent
    return shlex.split(sh("pkg-config", *flags, "swoscope", env={"PKG_CONFIG_PATH": folder}))


def test_firmware_builds_against_the_installed_headers(prefix, tmp_path):
    folder, = pkg_config(prefix, "--variable=firmwaredir")
    sh("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-c", "-I", folder, f"{folder}/demo/regions.c",
       f"{folder}/recorder/swoscope_recorder.c", cwd=tmp_path)


def test_gdb_gets_perfcount_from_the_installed_script(prefix, tmp_path):
    assert "Count cycles" in sh(
        "gdb-multiarch", "-batch", "-nx", "-x", prefix / "share/swoscope/swoscope.gdb", "-ex",
        "help perfcount", env={"HOME": tmp_path, "PATH": f"{prefix}/bin:{os.environ['PATH']}"})


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -std=c++11 -xc++"])
def test_the_example_decodes_a_stream_and_reads_a_recording(prefix, demo, tmp_path, compiler):
    library, = pkg_config(prefix, "--variable=libdir")
    sh(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", tmp_path / "summary",
       prefix / "share/doc/swoscope/examples/summary.c", f"-Wl,-rpath,{library}",
       *pkg_config(prefix, "--cflags", "--libs"))
    assert sh(tmp_path / "summary", input="\x01H\x01i\x70\x01\n") == "Hi[overflow]\n"
    load, hottest, *_ = sh(tmp_path / "summary", demo / "demo.swodb").splitlines()
    expected = query("dwt-counters", demo / "demo.swodb")["cpu_load"]["value"]
    assert load.startswith(f"CPU load: {100 * expected:.1f} %") and hottest.startswith("(sleep)")
    assert "missing.swodb" in sh(tmp_path / "summary", "missing.swodb", status=1)


def test_the_library_exports_its_header_and_no_more(prefix):
    library = next(prefix.rglob("libswoscope.so.0"))
    header = (prefix / "include/swoscope/swoscope.h").read_text()
    declared = set(re.findall(r"\b(swoscope_\w+)\(", header)) - {"swoscope_event_fn"}
    exported = re.findall(r" [^A] (\w+)", sh("nm", "-D", "--defined-only", library))
    assert set(exported) == declared
    assert not re.search("unicorn|microhttpd", sh("objdump", "-p", library))


def test_destdir_reinstall_and_uninstall_spare_what_is_not_ours(prefix, tmp_path):
    root = tmp_path / "stage/opt/my tools"
    (root / "share/swoscope").mkdir(parents=True)
    for name in "mine", "outdated":
        (root / "share/swoscope" / name).touch()
    (root / "share/swoscope/installed-files").write_text("./share/swoscope/outdated\n")
    where = {"prefix": "/opt/my tools", "DESTDIR": str(tmp_path / "stage")}
    install("install", **where)
    assert files(root) == files(prefix) | {"share/swoscope/mine"}
    install("uninstall", **where)
    assert files(root) == {"share/swoscope/mine"}
    assert "same PREFIX" in install("uninstall", status=1, **where)


def test_the_package_names_what_it_needs_and_runs_the_demo(tmp_path):
    sh(ROOT / "scripts/make-deb.sh", tmp_path, env={"DPKG_DEB_COMPRESSOR_TYPE": "none"})
    package, = tmp_path.glob("*.deb")
    needs = sh("dpkg-deb", "--field", package, "Depends")
    assert all(name in needs for name in ("openocd (>= 0.12)", "libunicorn", "libsqlite3", "libdw"))
    assert "-dev" not in needs
    sh("dpkg-deb", "--extract", package, tmp_path)
    assert (tmp_path / "usr/lib/python3/dist-packages/swoscope/py.typed").exists()
    program = tmp_path / "usr/bin/swoscope"
    sh(program, "demo", "-o", "d.swodb", "--duration", "300ms", cwd=tmp_path)
    data = json.loads(sh(program, "query", "data", "--recording", tmp_path / "d.swodb", "--json"))
    assert data["samples"][0]["line"], "the firmware keeps its debug information"
