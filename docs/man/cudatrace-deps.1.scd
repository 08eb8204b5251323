cudatrace-deps(1) "cudatrace @PROJECT_VERSION@"

# NAME

cudatrace-deps - say whether a program, a library or a TensorRT engine will load

# SYNOPSIS

*cudatrace deps* [_OPTION_...] _FILE_...

# DESCRIPTION

Shows what the loader would choose for each library and why, and what GPUs the device code was
built for. For a TensorRT engine, it shows which version built it and whether it is whole. It runs
none of the files.

# OPTIONS

*--root* _DIR_
	Examine the file system in this folder, such as an unpacked image.

*--library-path* _PATH_
	Take this for LD\_LIBRARY\_PATH.

*--gpu* _X.Y_
	Hold device code against this compute capability, not this machine's GPUs.

@report@
# EXIT STATUS

0 with no error finding, 1 with one, and 2 on bad usage or unreadable input.

# EXAMPLE

```
cudatrace deps ./app libplugin.so model.engine
```

# SEE ALSO

*cudatrace*(1), and docs/libraries.md in its manual
