"""Tells someone whose process is not being recorded how to start it so that it is."""

from __future__ import annotations

import os
import shlex
import site
import sys

from . import _install, _interpreter


def how_to_record() -> str:
    command = _install.find_command()
    return _for_notebook(command) if _interpreter.is_notebook() else _for_script(command)


def _for_script(command: str) -> str:
    text = "cudatrace is not recording this process. Recording must begin when a process starts."
    run = shlex.join([command, "run", "--"])
    interpreter, program = _interpreter.command_line()
    if "--multiprocessing-fork" in program:
        return f"{text}\nPut this in front of the command that starts your program:\n    {run}"
    # `python -m cudatrace` would take a script named "report" for the command of that name.
    if program and program[0].isalpha():
        program[0] = f"./{program[0]}"
    if _is_on_default_path():
        again = shlex.join([*interpreter, "-m", "cudatrace", *(program or ["-"])])
    else:
        again = f"{run} {shlex.join([*interpreter, *program])}"
    return (
        f"{text}\nStart it again with:\n    {again}\n"
        "If a launcher such as torchrun starts it, put this in front of the launcher instead:\n"
        f"    {run}"
    )


def _is_on_default_path() -> bool:
    """False if the script itself put the package on sys.path, where `python -m` cannot find it."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    folders += os.environ.get("PYTHONPATH", "").split(":")
    home = os.path.dirname(os.path.dirname(__file__))
    return os.path.realpath(home) in {os.path.realpath(folder) for folder in folders if folder}


def _for_notebook(command: str) -> str:
    install = [sys.executable, "-m", "ipykernel", "install", "--user", "--name", "cudatrace"]
    install += ["--display-name", "Python (cudatrace)"]
    for name, entry in _preload_variables(command).items():
        install += ["--env", name, ":".join(filter(None, [os.environ.get(name), entry]))]
    return (
        "cudatrace is not recording this notebook. Recording must begin when the Jupyter kernel "
        "starts, so the kernel must be restarted and the cells run again.\n"
        "Either stop the Jupyter server, and start it under cudatrace:\n"
        f"    {shlex.join([command, 'run', '--', 'jupyter', 'lab'])}\n"
        "Or, as in VS Code or JupyterHub, add a kernel that records, and switch the notebook to "
        '"Python (cudatrace)":\n'
        f"    {shlex.join(install)}"
    )


def _preload_variables(command: str) -> dict[str, str]:
    preload = _install.preload_of(command)
    if " " not in preload:
        return {"LD_PRELOAD": preload}
    # LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not.
    folder, name = os.path.split(preload)
    return {"LD_PRELOAD": name, "LD_LIBRARY_PATH": folder}
