cudatrace-dump(1) "cudatrace @PROJECT_VERSION@"

# NAME

cudatrace-dump - list a recorded run's calls

# SYNOPSIS

*cudatrace dump* [_OPTION_...] [_TRACE_...]

# DESCRIPTION

Lists calls and library loads as *strace*(1) would, or exports them.
A _TRACE_ is a file, a folder or a pack. The default is $CUDATRACE\_DIR, or else ./cudatrace-traces.

# OPTIONS

*-c*, *--summary*
	Count calls, errors and time for each function.

*-Z*, *--failed-only*
	Show only what failed.

*-e*, *--expression* *trace=*_GLOB_[,_GLOB_...]
	Show only these functions; with ! first, all others.

*-T*, *--durations*
	Show the seconds spent in each call.

*-k*, *--stacks*
	Show the stacks of failures.

*--format* *text*|*jsonl*|*perfetto*
	*jsonl* has one JSON object a line. *perfetto* is for that viewer.

*-o*, *--output* _FILE_
	Write there.

*--run* _NAME_
	Take this run from a folder, not the latest.

# EXIT STATUS

0, or 2 on bad usage or unreadable input.

# EXAMPLE

```
cudatrace dump -Z -k
```

# SEE ALSO

*cudatrace*(1), and docs/sharing.md in its manual
