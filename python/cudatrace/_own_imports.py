"""Under `python -m cudatrace`, keeps the user's files from standing in for standard modules.

`-m` puts the working folder first on the path, so a script there named copy.py or token.py would
run, untraced, when the package imports the standard module. The traced program gets a path of its
own. This module must be imported first, and may use only what Python has loaded by then.
"""

import os
import sys


def _is_main_package() -> bool:
    """While Python looks for a module, argv is "-m" and the arguments after the module's name."""
    if getattr(sys, "argv", [])[:1] != ["-m"] or not os.path.exists("/proc/self/cmdline"):
        return False
    with open("/proc/self/cmdline", "rb") as file:
        name = file.read().split(b"\0")[-len(sys.argv) - 1]
    return name == b"cudatrace" or (name.startswith(b"-") and name.endswith(b"mcudatrace"))


# Python adds nothing to the path for a working folder that has been deleted.
if _is_main_package() and os.path.realpath("/proc/self/cwd") == sys.path[0]:
    del sys.path[0]
