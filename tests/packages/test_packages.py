"""Each way of installing, outside the checkout and with its build folder gone. $BUILD is a build
folder with the tests, whose stand-in programs get traced."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["BUILD"])
STORY = f"{BUILD}/tests/programs/echo/mistakes story"
DIAGNOSIS = "was launched with 2048 threads per block"
VERSION = re.search(r"cudatrace VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
PIP_INSTALL = f"{sys.executable} -m pip install -q --no-index"


def shell(command, folder, status=0):
    result = subprocess.run(
        ["bash", "-ec", command],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def documented(start):
    """The line of the manual that starts so."""
    text = (ROOT / "README.md").read_text() + (ROOT / "docs/install.md").read_text()
    line = re.search(f"^{re.escape(start)}[^#\n]*", text, re.M)[0]
    return line.replace("x86_64", platform.machine())


def expect_main_job(prefix, folder):
    report = shell(f"{prefix}/bin/cudatrace run -o traces -- {STORY}", folder, status=1)
    assert DIAGNOSIS in report and "at mistakes.c:" in report
    assert f"loaded {prefix}/lib/libcudatrace.so" in shell(
        f"{prefix}/bin/cudatrace dump traces", folder
    )


def expect_working_package(python, home, folder):
    """`python` starts a Python that has the package below `home`. Another command is on PATH."""
    (folder / "other").mkdir()
    (folder / "other/cudatrace").write_text("#!/bin/sh\necho the wrong command; exit 99\n")
    (folder / "other/cudatrace").chmod(0o755)
    python = f"PATH=$PWD/other:$PATH {python}"
    (folder / "test_it.py").write_text(
        "import ctypes\n"
        f"step = ctypes.CDLL('{BUILD}/tests/programs/stateful/libsteps.so').step\n"
        "def test_good(): step(b'launch')\n"
        "def test_bad(): step(b'bad')\n"
    )
    (folder / "job.py").write_text("import test_it\ntest_it.test_bad()\nraise SystemExit(3)\n")
    report = shell(f"{python} -m cudatrace job.py", folder, status=3)
    assert "empty was launched with grid.x = 0" in report and "job.py:2" in report
    preload = f"loaded {re.escape(str(home))}/(\\S+/)?cudatrace/lib/libcudatrace.so"
    assert re.search(preload, shell(f"{python} -m cudatrace dump", folder))

    interpreter = python.split()[-1]
    check = f"{python} -m cudatrace check -- {interpreter} -m pytest -q test_it.py"
    output = shell(check, folder, status=1)
    assert "FAILED test_it.py::test_bad" in output and "1 failed, 1 passed" in output
    assert "could not check" not in output

    versions = "print(cudatrace.__version__, importlib.metadata.version('cudatrace'))"
    output = shell(f'{python} -c "import cudatrace, importlib.metadata; {versions}"', folder)
    assert output.split() == [VERSION, VERSION]


def expect_working_environment(folder):
    """It is not activated."""
    expect_main_job(folder / "venv", folder)
    expect_working_package("venv/bin/python", folder / "venv", folder)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    if not list((ROOT / "build/deps").glob("glibc-*")):
        pytest.skip("releases need micromamba, and another elfutils than 0.192")
    folder = tmp_path_factory.mktemp("dist")
    shell(f"DIST=$PWD {ROOT}/tools/release.sh {platform.machine()}", folder)
    assert not (ROOT / f"build/release-{platform.machine()}").exists()
    return folder


@pytest.fixture(scope="module")
def unpacked(dist):
    found = shell(f"{documented('tar -xzf')}; {documented('export PATH')}; which cudatrace", dist)
    return Path(found.strip()).parents[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    shell(f"cmake --install {BUILD} --prefix first; mv first moved", folder)
    return folder / "moved"


def test_the_tarball(unpacked, tmp_path):
    expect_main_job(unpacked, tmp_path)
    binaries = [path for path in unpacked.rglob("*") if path.is_file()]
    binaries = [path for path in binaries if path.read_bytes().startswith(b"\x7fELF")]
    assert shell(f"{unpacked}/bin/cudatrace --version", tmp_path) == f"cudatrace {VERSION}\n"
    assert sorted(path.name for path in binaries) == ["cudatrace", "libcudatrace.so"]
    for path in binaries:
        needs = shell(f"objdump -p {path}", tmp_path)
        assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)) <= 17
        for library in re.findall(r"NEEDED +(\S+)", needs):
            assert re.match(r"lib(c|m|dl|pthread)\.so|ld-linux", library)
        assert str(ROOT).encode() not in path.read_bytes()
    notices = {path.name for path in (unpacked / "share/doc/cudatrace/licenses").iterdir()}
    assert notices >= {"glib", "elfutils", "jansson", "pcre2", "zlib", "LGPL-2.1", "LGPL-3"}
    assert notices >= {"libarchive", "nettle", "bzip2", "xz", "zstd"}


def test_the_tarball_in_a_bare_root(unpacked, tmp_path):
    """It has glibc 2.17, the tarball, a program to trace and /proc. There is not even a shell."""
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("user namespaces are not allowed here")
    glibc = next(ROOT.glob(f"build/deps/glibc-{platform.machine()}/*/sysroot")).resolve()
    shell(
        f"mkdir -p lib64 proc tmp app .{glibc}; ln -s lib64 lib; ln -s /lib64 .{glibc}/lib64; "
        f"cp -L {glibc}/lib64/{{ld-linux*,lib{{c,m,dl,pthread}}.so.*}} lib64; "
        f"cp -r {unpacked} opt; cp {BUILD}/tests/programs/old_glibc/mistakes app; "
        f"mkdir fakes; cp -r {BUILD}/tests/fakes/echo fakes",
        tmp_path,
    )
    inside = "unshare -rm sh -ec 'mount --rbind /proc proc; chroot . /opt/bin/cudatrace %s'"
    assert DIAGNOSIS in shell(inside % "run /app/mistakes story", tmp_path, status=1)
    shell(inside % "pack -o p", tmp_path)
    assert DIAGNOSIS in shell(inside % "report --format html p", tmp_path, status=1)
    assert "Driver     none" in shell(inside % "doctor" + " || true", tmp_path)


def test_the_deb(dist, tmp_path):
    shell(
        "mkdir -p var/lib/dpkg; touch var/lib/dpkg/status; "
        f"dpkg --root=$PWD --log=log --force-not-root,depends,bad-path -i {dist}/*.deb",
        tmp_path,
    )
    expect_main_job(tmp_path / "usr", tmp_path)
    assert shell(f"dpkg-deb -f {dist}/*.deb Depends", tmp_path) == "libc6 (>= 2.17)\n"


def test_the_wheel(dist, tmp_path):
    shell(
        f"{sys.executable} -m venv venv; . venv/bin/activate; pip install -q pytest; "
        f"ln -s {dist} dist; {documented('pip install dist/')}; pip uninstall -qy cudatrace; "
        f"cd dist; {documented('pip install cudatrace-')}",
        tmp_path,
    )
    expect_working_environment(tmp_path)


@pytest.mark.parametrize("has_other_package", [False, True])
def test_the_wheel_in_a_target_folder(dist, tmp_path, has_other_package):
    """pip drops the wheel's lib folder, and also its bin folder if the target has one."""
    if has_other_package:
        shell("mkdir -p target/{bin,lib}; touch target/{bin,lib}/other", tmp_path)
    shell(f"{PIP_INSTALL} --target target {dist}/*.whl", tmp_path)
    target = tmp_path / "target"
    expect_main_job(target / "cudatrace", tmp_path)
    if not has_other_package:
        assert DIAGNOSIS in shell(f"target/bin/cudatrace run -- {STORY}", tmp_path, status=1)
    expect_working_package(f"PYTHONPATH={target} {sys.executable}", target, tmp_path)


def test_the_wheel_under_a_prefix(dist, tmp_path):
    shell(f"{PIP_INSTALL} --prefix prefix {dist}/*.whl", tmp_path)
    site = next(tmp_path.glob("prefix/**/*-packages"))
    expect_main_job(tmp_path / "prefix", tmp_path)
    expect_working_package(f"PYTHONPATH={site} {sys.executable}", site, tmp_path)


def test_the_wheel_for_one_user(dist, tmp_path):
    """Only an environment that sees the system's packages sees the user's. It borrows pytest."""
    user = tmp_path / "user"
    python = f"PYTHONUSERBASE={user} PYTHONPATH={Path(pytest.__file__).parents[1]} venv/bin/python"
    shell(
        f"{sys.executable} -m venv --system-site-packages --without-pip venv; "
        f"{python} -m pip install -q --no-index --user {dist}/*.whl",
        tmp_path,
    )
    expect_main_job(user, tmp_path)
    expect_working_package(python, user, tmp_path)


def test_an_install_from_a_git_url(tmp_path):
    """Unoptimised, which takes half the time."""
    (tmp_path / "source").mkdir()
    for part in ROOT.iterdir():
        if not re.fullmatch(r"\..*|build.*|dist", part.name):
            copy = shutil.copytree if part.is_dir() else shutil.copy
            copy(part, tmp_path / "source" / part.name)
    shell(
        "git init -q source; git -C source add .; "
        "git -C source -c user.name=test -c user.email=test@localhost commit -qm test; "
        f"{sys.executable} -m venv venv; venv/bin/pip install -q pytest git+file://$PWD/source "
        "--config-settings cmake.build-type=Debug; "
        "rm -rf source",
        tmp_path,
    )
    expect_working_environment(tmp_path)


def test_an_install_can_be_moved(prefix, tmp_path):
    expect_main_job(prefix, tmp_path)
    (tmp_path / "a.c").write_text("#include <cudatrace.h>\nint main() { cudatrace_end(); }\n")
    preload = shell(
        f"export PKG_CONFIG_PATH={prefix}/lib/pkgconfig; cc a.c $(pkg-config --cflags cudatrace); "
        "realpath $(pkg-config --variable=preload cudatrace)",
        tmp_path,
    )
    assert preload == f"{prefix}/lib/libcudatrace.so\n"
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(user C)\nenable_testing()\n"
        "find_package(cudatrace 0.1 REQUIRED)\n"
        "add_executable(a a.c)\ntarget_link_libraries(a cudatrace::header)\n"
        f"cudatrace_add_test(NAME story COMMAND {STORY})\n"
    )
    shell(f"cmake -B b -DCMAKE_PREFIX_PATH={prefix}; cmake --build b", tmp_path)
    assert DIAGNOSIS in shell("cd b; ctest --output-on-failure", tmp_path, status=8)
    assert "pinpoint" in (prefix / "share/man/man1/cudatrace-run.1").read_text()


# Types a line into an interactive shell and presses Tab; then has the shell print the line.
@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("cudatrace doc", "cudatrace doctor"),
        ("cudatrace run --pinp", "cudatrace run --pinpoint"),
        ("cudatrace dump --format p", "cudatrace dump --format perfetto"),
        ("cudatrace report --format=h", "cudatrace report --format=html"),
        ("cudatrace report some_tr", "cudatrace report some_traces"),
        ("cudatrace run -- cudatr", "cudatrace run -- cudatrace"),
    ],
)
@pytest.mark.parametrize(
    ("program", "setup"),
    [
        ("bash --norc", "source %s/share/bash-completion/completions/cudatrace"),
        ("zsh -f", "fpath+=(%s/share/zsh/site-functions); autoload compinit; compinit -uD"),
    ],
    ids=["bash", "zsh"],
)
def test_completion(prefix, tmp_path, program, setup, typed, completed):
    (tmp_path / "some_traces").mkdir()
    keys = f"bindkey -e; {setup % prefix}\n{typed}\t\x01echo >line \nexit\n"
    subprocess.run(
        ["script", "-qec", program, "/dev/null"],
        input=keys.encode(),
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "TERM": "xterm"},
        stdout=subprocess.DEVNULL,
        timeout=60,
    )
    assert (tmp_path / "line").read_text().rstrip("/=\n") == completed
