cudatrace(1) "cudatrace @PROJECT_VERSION@"

# NAME

cudatrace - name the root cause of a CUDA program's failure

# SYNOPSIS

*cudatrace* _COMMAND_ [_OPTION_...] [_ARGUMENT_...]

*LD_PRELOAD=*_PREFIX_*/lib/libcudatrace.so* _PROGRAM_

# DESCRIPTION

The preload records a program's CUDA calls and library loading. The command then says what went
wrong first, who did it and how to fix it. Start with:

	cudatrace run -- ./app

# COMMANDS

*cudatrace-run*(1)
	Record a command, then report.

*cudatrace-report*(1)
	Say what went wrong in a recorded run.

*cudatrace-runs*(1)
	List the runs in a folder.

*cudatrace-check*(1)
	Run a test, and fail on an error or on what is new.

*cudatrace-diff*(1)
	Say what changed between two runs.

*cudatrace-dump*(1)
	List or export a run's calls.

*cudatrace-pack*(1)
	Put a run into one file.

*cudatrace-deps*(1)
	Say whether a program or library will load.

*cudatrace-doctor*(1)
	Check this machine's set-up.

*cudatrace-explain*(1)
	Find the cause in a log, or look up a code or a rule.

*cudatrace-env*(1)
	Print the exports that turn recording on.

# ENVIRONMENT

Each option of *cudatrace-env*(1) is also a variable, which the preload reads. CUDATRACE\_RUN names
the run that a process belongs to. A set-uid program is not traced.

# FILES

$PWD/cudatrace-traces
	Where traces go by default.

$TMPDIR/cudatrace-_UID_
	Where they go if that cannot be written.

_PREFIX_/share/doc/cudatrace
	The manual.
