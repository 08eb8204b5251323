/* The subcommands. */
#pragma once

#include "cli/base/command.h"
#include "cli/base/options.h"

/* Each gets the arguments from its own name on, and returns the exit status. */
int command_run(int count, char **arguments);
int command_env(int count, char **arguments);
int command_read_core(int count, char **arguments);
int command_report(int count, char **arguments);
int command_runs(int count, char **arguments);
int command_dump(int count, char **arguments);
int command_pack(int count, char **arguments);
int command_deps(int count, char **arguments);
int command_doctor(int count, char **arguments);
int command_check(int count, char **arguments);
int command_diff(int count, char **arguments);
int command_explain(int count, char **arguments);
