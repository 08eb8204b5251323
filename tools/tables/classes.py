"""Which class each CUDA function has. The class decides how the preload records a call."""

import re

# The first match wins. Names are matched without their cu or cuda prefix and variant suffixes.
_RULES = [
    ("register", r"RegisterFunction"),
    ("take-error", r"GetLastError"),
    ("peek-error", r"PeekAtLastError"),
    ("poll", r"(Stream|Event)Query"),
    ("launch", r"Launch(Cooperative)?Kernel(ExC?)?"),
    ("graph-launch", r"GraphLaunch"),
    ("sync", r"\w*Synchronize"),
    ("copy", r"Mem(cpy|set)\w*"),
    (
        "allocation",
        r"Malloc\w*|HostAlloc|Mem(Host)?Alloc\w*|MemCreate|(Mipmapped)?Array(3D)?Create",
    ),
    ("free", r"Free\w*|MemFree\w*|MemRelease|(Mipmapped)?ArrayDestroy"),
    ("context", r"SetDevice|DeviceReset|Ctx(Create|Destroy|(Set|Push|Pop)Current)"),
    ("context", r"DevicePrimaryCtx(Retain|Release|Reset)"),
    # Getters whose answer a diagnosis needs, or that create a handle.
    ("call", r"DriverGetVersion|RuntimeGetVersion|GetDeviceCount|DeviceGetCount|MemGetInfo"),
    ("call", r"(Module|Kernel)GetFunction|LibraryGetKernel|GetKernel|GetFuncBySymbol"),
    ("lookup", r"GetProcAddress|GetDriverEntryPoint\w*|GetExportTable"),
    ("hot", r"GetDevice|GetError(Name|String)|StreamIsCapturing|StreamGetCaptureInfo"),
    ("hot", r"ThreadExchangeStreamCaptureMode"),
    ("quiet", r"\w*(Get|Query)\w*|Occupancy\w*|DeviceCanAccessPeer|DeviceTotalMem"),
    ("quiet", r"DeviceComputeCapability|TensorMapEncode\w*"),
]


def base_name(name: str) -> str:
    """The name without its _v2 and per-thread-stream suffixes."""
    return re.sub(r"(_v\d+)?(_pt(sz|ds))?$", "", name)


def classify(name: str) -> str:
    stem = re.sub(r"^(__)?cu(da)?", "", base_name(name))
    return next((kind for kind, pattern in _RULES if re.fullmatch(pattern, stem)), "call")
