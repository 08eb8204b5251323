"""How this interpreter was started, and whether it runs a notebook."""

from __future__ import annotations

import os
import re
import sys


def _words_in(path: str) -> list[bytes]:
    with open(path, "rb") as file:
        return file.read().split(b"\0")[:-1]


def first_environment() -> dict[bytes, bytes]:
    """From before Python set LC_CTYPE for a C locale, and before any start-up file ran."""
    try:
        entries = _words_in("/proc/self/environ")
    except OSError:
        return dict(os.environb)
    environment: dict[bytes, bytes] = {}
    for name, equals, value in (entry.partition(b"=") for entry in entries):
        if name and equals:
            environment.setdefault(name, value)
    return environment


def command_line() -> tuple[list[str], list[str]]:
    """The interpreter with its own flags, and the program with its arguments.

    For `python -um json.tool a`, they are [python, -u] and [-m, json.tool, a].
    """
    name, *words = getattr(sys, "orig_argv", None) or [  # new in Python 3.10
        os.fsdecode(word) for word in _words_in("/proc/self/cmdline")
    ]
    interpreter = [sys.executable or name]
    while words and words[0].startswith("-") and words[0] not in ("-", "--"):
        word = words.pop(0)
        if match := re.fullmatch(r"-([^-cmWX]*)([cm])(.*)", word, re.DOTALL):
            letters, option, value = match.groups()
            interpreter += [f"-{letters}"] if letters else []
            return interpreter, [f"-{option}", *([value] if value else []), *words]
        interpreter.append(word)
        if words and re.fullmatch(r"-[^-WX]*[WX]|--check-hash-based-pycs", word):
            interpreter.append(words.pop(0))
    return interpreter, words


def _ipython_shell() -> object:
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def is_notebook() -> bool:
    return hasattr(_ipython_shell(), "kernel")


def name_cells(text: str) -> str:
    """Jupyter runs a cell as a file such as 3732505278.py, but its user knows it as In[3]."""
    files = getattr(getattr(_ipython_shell(), "compile", None), "_filename_map", {})
    cells = {os.path.basename(path): f"In[{number}]" for path, number in files.items()}
    return re.sub(r"\b\d+\.py\b", lambda match: cells.get(match[0], match[0]), text)
