cudatrace-diff(1) "cudatrace @PROJECT_VERSION@"

# NAME

cudatrace-diff - say what changed between a good run and a bad one

# SYNOPSIS

*cudatrace diff* [_OPTION_...] _GOOD_ _BAD_

# DESCRIPTION

Compares libraries, GPUs, drivers, settings, findings and calls, the likeliest cause first. Each run
is a folder, a pack, or any of its trace files. The formats *junit* and *github* do not apply.

# OPTIONS

@report@
# EXIT STATUS

1 if only the bad run has some error finding, 2 on bad usage or unreadable input, and else 0.

# EXAMPLE

```
cudatrace diff mine/ theirs.cudatrace.gz
```

# SEE ALSO

*cudatrace*(1), and docs/commands.md in its manual
