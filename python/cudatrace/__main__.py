"""`python -m cudatrace`: turns its arguments into the cudatrace command's, and becomes that."""

from __future__ import annotations

import os
import re
import signal
import sys

from . import _install, _interpreter

USAGE = """\
Usage: python -m cudatrace [OPTION...] SCRIPT [ARGUMENT...]
       python -m cudatrace [OPTION...] -m MODULE [ARGUMENT...]
       python -m cudatrace [OPTION...] -c CODE [ARGUMENT...]
       python -m cudatrace COMMAND [ARGUMENT...]

Runs a Python program, records its CUDA calls, and then reports the cause of any failure.

To list the options:   python -m cudatrace run --help
To list the commands:  python -m cudatrace help"""

# The statuses of the command itself.
EXIT_USAGE = 2
EXIT_OWN_FAILURE = 125

# The frameworks suite checks that these two agree with the command's help.
COMMANDS = r"run|report|runs|check|diff|dump|pack|deps|doctor|explain|env|help|--version"
OPTIONS_WITH_VALUES = (
    r"-[kqv]*o[kqv]*"
    r"|--(dir|ring-mb|folder-mb|mode|inject|timeout|exit-code|format|output|color|signatures)"
)


class UsageError(Exception):
    pass


def is_command(word: str) -> bool:
    """A bare word that names no file is more likely a mistyped command than a missing script."""
    is_bare = word.isalpha() and not os.path.exists(word)
    return is_bare or bool(re.fullmatch(COMMANDS, word))


def split_options(words: list[str]) -> tuple[list[str], list[str]]:
    """The options of `cudatrace run`, and the program with its arguments."""
    count = 0
    while count < len(words) and re.match(r"-[^cm]", word := words[count]):
        if word == "--":
            return words[:count], words[count + 1 :]
        if re.match(r"-[bBdEiIOPsSuWxX]", word):
            raise UsageError(f"{word} is an option of Python itself; put it before -m cudatrace")
        has_value = words[count : count + 2] == ["--pinpoint", "stacks"]
        count += 2 if has_value or re.fullmatch(OPTIONS_WITH_VALUES, word) else 1
    return words[:count], words[count:]


def arguments_for_command(words: list[str]) -> list[str]:
    if is_command(words[0]):
        return words
    options, program = split_options(words)
    if not program:
        raise UsageError("name a script after the options, as in: python -m cudatrace train.py")
    interpreter, _ = _interpreter.command_line()
    return ["run", *options, "--", *interpreter, *program]


def become_command(arguments: list[str]) -> None:
    command = _install.find_command()
    # Python ignores these two at start-up, and a signal stays ignored through exec.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execve(command, [command, *arguments], _interpreter.first_environment())
    except OSError as error:
        raise _install.Error(f"cannot run {command}: {error.strerror}") from None


def main(words: list[str]) -> int:
    if not words:
        print(USAGE, file=sys.stderr)
        return EXIT_USAGE
    if words[0] in ("-h", "--help"):
        print(USAGE)
        return 0
    try:
        if _interpreter.is_notebook():
            raise UsageError(
                "%run would end the notebook's kernel; in a cell, use: !python -m cudatrace SCRIPT"
            )
        become_command(arguments_for_command(words))
    except (UsageError, _install.Error) as error:
        print(f"cudatrace: {error}", file=sys.stderr)
    return EXIT_OWN_FAILURE


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
