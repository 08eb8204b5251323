cudatrace-env(1) "cudatrace @PROJECT_VERSION@"

# NAME

cudatrace-env - print the exports that turn recording on

# SYNOPSIS

*cudatrace env* [_OPTION_...]

# DESCRIPTION

Prints exports for a POSIX shell, such as a job script. An existing LD\_PRELOAD is kept.

# OPTIONS

@recording@
# EXIT STATUS

0, or 2 on bad usage.

# EXAMPLE

```
eval "$(cudatrace env -o /var/tmp/traces --folder-mb 512)"
```

# SEE ALSO

*cudatrace*(1), and docs/services.md in its manual
