cudatrace-pack(1) "cudatrace @PROJECT_VERSION@"

# NAME

cudatrace-pack - put a recorded run into one file

# SYNOPSIS

*cudatrace pack* [_OPTION_...] [_TRACE_...]

# DESCRIPTION

Compresses a run's traces, its function names and what its machine has installed into one file, which
*report*, *dump* and *diff* read anywhere. Secrets in command lines are masked.
A _TRACE_ is a file, a folder or a pack. The default is $CUDATRACE\_DIR, or else ./cudatrace-traces.

# OPTIONS

*-o*, *--output* _FILE_
	Write there, not to RUN.cudatrace.gz; - is standard output.

*--run* _NAME_
	Take this run from a folder, not the latest.

# EXIT STATUS

0, or 2 on bad usage or unreadable input.

# EXAMPLE

```
cudatrace pack -o bug.cudatrace.gz
```

# SEE ALSO

*cudatrace*(1), and docs/sharing.md in its manual
