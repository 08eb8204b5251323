"""docs/commands.md agrees with the command, and reaches --help and the man pages whole.

$BUILD is a build folder with the tests.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["BUILD"])
PAGE = (ROOT / "docs/commands.md").read_text()
SECTIONS = {
    title.lower().replace(" ", "-"): text
    for title, text in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.M)
}
COMMANDS = re.findall(
    r'\{"([a-z]+)", command_\w+\}', (ROOT / "tools/cli/commands/main.c").read_text()
)
MAN_PAGES = ["cudatrace.1", "cudatrace-rules.7", *(f"cudatrace-{name}.1" for name in COMMANDS)]


def cudatrace(*arguments: str, folder: Path = ROOT) -> subprocess.CompletedProcess[str]:
    environment = {key: value for key, value in os.environ.items() if "CUDATRACE" not in key}
    return subprocess.run(
        [BUILD / "bin/cudatrace", *arguments],
        capture_output=True,
        text=True,
        cwd=folder,
        env=environment,
    )


def man(name: str) -> subprocess.CompletedProcess[str]:
    page = BUILD / "docs/man" / name
    if not shutil.which("man") or not shutil.which("lowdown"):
        pytest.skip("man or lowdown is not installed")
    return subprocess.run(
        ["man", "--warnings=w", "-l", page],
        capture_output=True,
        text=True,
        env=os.environ | {"MANWIDTH": "80", "LC_ALL": "C.UTF-8"},
        check=True,
    )


def plain(markdown: str) -> str:
    return re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", markdown).replace("`", "").replace("\\|", "|")


def letters(text: str) -> str:
    """What is left of a text however it is wrapped, less the pages that a man page cites."""
    return re.sub(r"\([\w./-]+\.md\)|[\W_]", "", text)


def rows(text: str, header: str = ".*?") -> list[list[str]]:
    """The rows of the tables whose first header matches."""
    tables = re.findall(rf"^\| {header} \|.*\n\|-.*\n((?:\|.*\n)+)", text, re.M)
    return [
        [plain(cell).strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for table in tables
        for line in table.splitlines()
    ]


def head(section: str) -> str:
    return str(SECTIONS[section]).split("\n### ")[0]


def with_shared_options(command: str) -> str:
    paragraphs = "".join(re.findall(r"^Shared options:(?:.+\n)+", head(command), re.M))
    return "\n".join(map(head, [command, *re.findall(r"\(#(.+?)\)", paragraphs)]))


def options(command: str) -> dict[str, list[str]]:
    found = rows(with_shared_options(command), r"[\w ]*[Oo]ption")
    return {re.findall(r"--[a-z-]+", row[0])[0]: row for row in found}


def constant(file: str, name: str) -> str:
    return str(re.findall(rf"\b{name}(?: =)? (\d+|\".*\")", (ROOT / file).read_text())[0])


def test_the_overview_lists_the_commands_that_there_are() -> None:
    assert "run" in COMMANDS
    assert [row[0] for row in rows(SECTIONS["overview"], "Command")] == COMMANDS
    assert re.findall(r"^  ([a-z]+) ", cudatrace("--help").stdout, re.M) == COMMANDS
    assert re.findall(r"^Usage: `cudatrace ([a-z]+)", PAGE, re.M) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_the_options_of_the_page_are_those_of_the_command(command: str) -> None:
    """--help compares the two, and complains of a difference."""
    result = cudatrace(command, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    listed = re.findall(r"^  (?:-., )?(--[a-z-]+)", result.stdout, re.M)
    assert listed and sorted(listed) == sorted(options(command))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("`--require-gpu` |", "`--require-cpu` |", "check takes --require-gpu, which"),
        ("`-q`, `--quiet` |", "`-Q`, `--quiet` |", "check takes -q, --quiet, which"),
        ("`--mode OCTAL` |", "`--mode`       |", "check takes --mode VALUE, which"),
        ("| Exit status |", "| Exit option |", "lists 0 for check, which does not take it"),
    ],
)
def test_help_notices_a_page_that_is_wrong(
    tmp_path: Path, old: str, new: str, complaint: str
) -> None:
    """Edits the page inside a copy of the command."""
    program = (BUILD / "bin/cudatrace").read_bytes()
    assert old.encode() in program and len(old) == len(new)
    copy = tmp_path / "cudatrace"
    copy.write_bytes(program.replace(old.encode(), new.encode()))
    copy.chmod(0o755)
    result = subprocess.run([copy, "check", "--help"], capture_output=True, text=True)
    assert result.returncode == 2 and complaint in result.stderr


@pytest.mark.parametrize("command", [*COMMANDS, "overview"])
def test_help_starts_with_an_example_and_fits_a_terminal(command: str) -> None:
    text = cudatrace(*([] if command == "overview" else [command]), "--help").stdout
    assert re.match(r"(cudatrace .*\n\n)?Examples:\n   .*cudatrace ", text)
    assert [line for line in text.splitlines() if len(line) > 80] == []
    assert not re.search(r"`|\]\(|\\\|", text)


@pytest.mark.parametrize("medium", ["help", "man"])
@pytest.mark.parametrize("command", COMMANDS)
def test_every_description_is_passed_on(command: str, medium: str) -> None:
    result = cudatrace(command, "-h") if medium == "help" else man(f"cudatrace-{command}.1")
    cells = [cell for row in rows(with_shared_options(command)) for cell in row]
    summary = dict(rows(SECTIONS["overview"], "Command"))[command]
    paragraphs = [
        plain(block).removeprefix("Usage:")
        for block in (head(command) if medium == "help" else SECTIONS[command]).split("\n\n")
        if not block.strip().startswith(("|", "```", "Shared options:"))
    ]
    shown = letters(result.stdout)
    assert [text for text in (summary, *cells, *paragraphs) if letters(text) not in shown] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_use_options_that_exist(command: str) -> None:
    examples = re.findall(rf"cudatrace {command}\b([^#\n)`]*)", head(command).split("```")[1])
    assert examples
    names = set(re.findall(r"-[\w-]+", " ".join(row[0] for row in options(command).values())))
    for example in examples:
        words = shlex.split(example.split(" -- ")[0])
        assert {word for word in words if re.match(r"-.", word)} <= names


@pytest.mark.parametrize("command", COMMANDS)
def test_the_status_for_bad_usage(command: str) -> None:
    statuses = rows(head(command), "Exit status")
    described = [int(status) for status, meaning in statuses if "wrong" in meaning]
    assert described == [cudatrace(command, "--no-such-option").returncode]


def test_the_other_statuses(tmp_path: Path) -> None:
    """Each status that the page gives is brought about, in the order of its table."""
    story = str(BUILD / "tests/programs/echo/mistakes")
    (tmp_path / "bad.log").write_text("a.c:1:10: fatal error: cudnn.h: No such file or directory\n")
    (tmp_path / "empty.engine").touch()
    cudatrace("run", "-o", "good", story, "allocates", folder=tmp_path)
    cudatrace("run", "-o", "bad", story, "story", folder=tmp_path)
    cases = {
        "run": ["--timeout 0.1 sleep 60", "--ring-mb 0 true", "./bad.log", "./absent"],
        "explain": ["700", "bad.log", "absent"],
        "deps": ["/bin/true", "empty.engine", "absent"],
        "report": ["good", "bad", "absent"],
        "runs": ["bad", "absent"],
        "diff": ["bad good", "good bad", "good absent"],
        "check": [f"--allow-partial {story} allocates", f"{story} story", "./absent"],
        "dump": ["bad", "absent"],
        "pack": ["bad", "absent"],
        "env": ["", "extra"],
    }
    # What doctor finds depends on the machine. It gets its status from the code that deps does.
    assert rows(head("doctor"), "Exit status")[:2] == rows(head("deps"), "Exit status")[:2]
    assert {*cases, "doctor"} == set(COMMANDS)
    for command, lines in cases.items():
        described = [int(row[0]) for row in rows(head(command), "Exit status") if row[0].isdigit()]
        statuses = [cudatrace(command, *line.split(), folder=tmp_path).returncode for line in lines]
        assert statuses == described, command


def test_the_variables_of_the_page_are_those_of_the_code() -> None:
    defined = set(re.findall(r"CUDATRACE_\w+", (ROOT / "src/common/variables.h").read_text()))
    assert set(re.findall(r"CUDATRACE_\w+", PAGE)) == defined
    assert set(re.findall(r"CUDATRACE_\w+", man("cudatrace.1").stdout)) >= defined - {
        "CUDATRACE_UPDATE"  # is in cudatrace-check(1)
    }


@pytest.mark.parametrize("option", options("env"))
def test_each_recording_option_sets_its_variable(option: str) -> None:
    values = {"--dir": "/x", "--mode": "640", "--inject": "cudaMalloc:error=2"}
    term, _, variable = options("env")[option]
    value = [values.get(option, "16")] if f"{option} " in term else []
    added = set(cudatrace("env", option, *value).stdout.splitlines())
    added -= set(cudatrace("env").stdout.splitlines())
    assert [shlex.split(line)[1] for line in added] == ["=".join([variable, *value])]


@pytest.mark.parametrize(
    ("command", "option"),
    [("report", "--format"), ("report", "--color"), ("runs", "--format"), ("dump", "--format")],
)
def test_the_choices_are_those_that_the_command_asks_for(command: str, option: str) -> None:
    run = str(BUILD / "tests/recorded/gpu/story-shared-12")
    asked = re.findall(r"must be (.*), not", cudatrace(command, option, "?", run).stderr)[0]
    assert re.split(", | or ", asked) == options(command)[option][0].split()[1].split("|")


@pytest.mark.parametrize(
    ("command", "option", "file", "name"),
    [
        ("run", "--ring-mb", "src/common/variables.h", "USUAL_RING_MB"),
        ("run", "--ring-mb", "src/common/variables.h", "STRETCHED_RING_MB"),
        ("run", "--ring-mb", "src/common/variables.h", "MAX_RING_MB"),
        ("run", "--folder-mb", "src/common/variables.h", "MIN_FOLDER_MB"),
        ("run", "--dir", "src/common/variables.h", "DEFAULT_FOLDER"),
        ("run", "--exit-code", "src/cuda/blame.h", "FAULT_NAMES"),
        ("check", "--budget", "src/common/metrics.h", "METRIC_NAMES"),
        ("doctor", "--timeout", "tools/cli/commands/doctor.c", "DEFAULT_TIMEOUT"),
    ],
)
def test_defaults_and_limits(command: str, option: str, file: str, name: str) -> None:
    words = set(re.findall(r"[\w-]+", constant(file, name))) - {"and"}
    assert words <= set(re.findall(r"[\w-]+", options(command)[option][1]))


@pytest.mark.parametrize("name", MAN_PAGES)
def test_man_renders_each_page_without_warnings(name: str) -> None:
    result = man(name)
    assert result.stderr == ""
    assert re.search(rf"^NAME\n +{name[:-2]} - \w", result.stdout, re.M)
    assert not re.search(r"```|\]\(|\|---|^ *#+ ", result.stdout, re.M)


def test_the_man_page_of_the_rules_has_the_whole_page() -> None:
    page = (ROOT / "docs/rules.md").read_text()
    lines = [line for line in plain(re.sub(r"```\w+", "", page)).splitlines() if line[:1] != "|"]
    shown = letters(man("cudatrace-rules.7").stdout).lower()
    texts = [*lines, *(cell for row in rows(page) for cell in row)]
    assert [text for text in texts if letters(text).lower() not in shown] == []
