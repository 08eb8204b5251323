*-o*, *--dir* _DIR_
	Write traces to this folder, not ./cudatrace-traces. CUDATRACE\_DIR.

*--ring-mb* _N_
	Keep this many MiB of routine calls for each process. By default that is 8, and up
	to 64 where a report may need older calls. CUDATRACE\_RING\_MB.

*--folder-mb* _N_
	Keep the folder within this many MiB, by deleting old traces, clean ones first.
	CUDATRACE\_FOLDER\_MB.

*--delete-clean*
	Delete the trace after a clean exit. CUDATRACE\_DELETE\_CLEAN=1.

*--mode* _OCTAL_
	Give traces this mode, not 600. CUDATRACE\_MODE.

*--stderr*
	Also print failed calls, even with no writable folder. CUDATRACE\_STDERR=1.

*--no-cupti*
	Do not load CUPTI, so that static runtimes go unseen. CUDATRACE\_CUPTI=0.

*--pinpoint*[*=stacks*]
	Mark each launch, to name the one that faults or hangs. CUDATRACE\_PINPOINT=1 or stacks.

*--core*
	End a program at a kernel's fault, and name the kernel's source line. CUDATRACE\_CORE=1.

*--nvtx*
	Record all NVTX ranges, not only TensorRT's layers. CUDATRACE\_NVTX=1.

*--no-nvtx*
	Follow no NVTX range, not even TensorRT's layers. CUDATRACE\_NVTX=0.

*--tensorrt-log*
	Record TensorRT's errors, which is the default. CUDATRACE\_TENSORRT\_LOG=1.

*--no-tensorrt-log*
	Leave TensorRT's loggers and error recorders alone. CUDATRACE\_TENSORRT\_LOG=0.

*--no-tensorrt-calls*
	Do not follow TensorRT's engines and tensors. CUDATRACE\_TENSORRT\_CALLS=0.

*--inject* _FUNCTION_*:error=*_CODE_[*:when=*_N_]
	Make calls fail. CUDATRACE\_INJECT.

*-q*, *--quiet*
	The traced programs print nothing about tracing. CUDATRACE\_QUIET=1.
