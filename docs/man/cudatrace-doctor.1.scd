cudatrace-doctor(1) "cudatrace @PROJECT_VERSION@"

# NAME

cudatrace-doctor - check this machine's CUDA set-up

# SYNOPSIS

*cudatrace doctor* [_OPTION_...]

# DESCRIPTION

Describes the driver, GPUs, toolkits and libraries, and says what does not fit.

# OPTIONS

*--root* _DIR_
	Examine the file system in this folder, such as an unpacked image.

*--library-path* _PATH_
	Take this for LD\_LIBRARY\_PATH.

*--timeout* _SECONDS_
	Wait this long for the driver, not 10.

@report@
# EXIT STATUS

0 with no error finding, 1 with one, and 2 on bad usage or unreadable input.

# EXAMPLE

```
cudatrace doctor
```

# SEE ALSO

*cudatrace*(1), and docs/libraries.md in its manual
