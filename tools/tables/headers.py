"""Reads function signatures and status codes from the CUDA headers, through libclang."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Index, Type, TypeKind

# The interop headers only need these few names from the graphics headers that they include.
_GRAPHICS_HEADERS = {
    "GL/gl.h": "typedef unsigned GLuint; typedef unsigned GLenum;",
    "EGL/egl.h": "typedef int EGLint;",
    "EGL/eglext.h": "typedef void *EGLImageKHR; typedef void *EGLStreamKHR;"
    "typedef void *EGLSyncKHR;",
    "vdpau/vdpau.h": "typedef unsigned VdpDevice, VdpVideoSurface, VdpOutputSurface;"
    "typedef int VdpGetProcAddress(void);",
}
_SCALARS = {
    TypeKind.INT: "i32",
    TypeKind.ENUM: "i32",
    TypeKind.UINT: "u32",
    TypeKind.LONG: "i64",
    TypeKind.LONGLONG: "i64",
    TypeKind.ULONG: "u64",
    TypeKind.ULONGLONG: "u64",
    TypeKind.USHORT: "u16",
    TypeKind.UCHAR: "u8",
    TypeKind.FLOAT: "f32",
    TypeKind.DOUBLE: "f64",
}
_POINTEES = {
    "struct CUstream_st": "stream",
    "struct CUevent_st": "event",
    "struct CUctx_st": "context",
    "struct CUfunc_st": "kernel",
    "struct CUkern_st": "kernel",
    "const struct cudaLaunchConfig_st": "runtime-config",
    "const struct CUlaunchConfig_st": "driver-config",
    "const char": "string",
}
_DEVICE_NAMES = {"device", "peerDevice", "ordinal", "deviceId"}
_KERNEL_NAMES = {"func", "entryFuncAddr", "symbolPtr", "hostFun"}
# Rules read a launch by these names, whichever function made it.
_RENAMES = {
    "sharedMemBytes": "sharedMem",
    "hStream": "stream",
    **{f"{what}Dim{a.upper()}": f"{what}Dim.{a}" for what in ("grid", "block") for a in "xyz"},
}
# A pointer that the call writes through. One of these that is an array or an input is not read.
_NOT_OUTPUTS = re.compile(
    r"args|extra|kernelParams|.*(Values|List|s_out|Arr|Out)|nodes|from|to|kernels|functions"
    r"|[a-z]+[A-Z]\w*s|p?[dD]ependen\w*|pRootNodes|[a-z]*[oO]ptions|attributes|dsts|srcs|sizes"
    r"|dptrs|data|device_arr|fatCubinHandle|operations|capabilities|p?[cC]udaDevices"
)


@dataclass(frozen=True)
class Signature:
    returns_status: bool
    arguments: tuple[tuple[str, str], ...]  # (name, type)

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(kind for _, kind in self.arguments)


def _value_type(name: str, declared: Type) -> str:
    actual = declared.get_canonical()
    if actual.kind == TypeKind.POINTER:
        if name in _KERNEL_NAMES and actual.spelling == "const void *":
            return "kernel"
        return _POINTEES.get(actual.get_pointee().spelling, "pointer")
    if actual.kind in (TypeKind.INCOMPLETEARRAY, TypeKind.CONSTANTARRAY):
        return "pointer"
    if actual.kind == TypeKind.RECORD:
        size = actual.get_size()
        if size <= 16 and any(f.type.kind == TypeKind.FLOAT for f in actual.get_fields()):
            raise ValueError(f"{actual.spelling} would be passed in vector registers")
        return "dim3" if actual.spelling == "struct dim3" else f"struct{size}"
    if "cudaMemcpyKind" in actual.spelling:
        return "copy-kind"
    if "CUdeviceptr" in declared.spelling and actual.get_size() == 8:
        return "pointer"
    is_ordinal = name in _DEVICE_NAMES or re.fullmatch(r"CUdevice(_v1)?", declared.spelling)
    return "device" if is_ordinal and actual.kind == TypeKind.INT else _SCALARS[actual.kind]


def _argument(function: str, position: int, cursor: Cursor) -> tuple[str, str]:
    name = cursor.spelling or f"argument{position}"
    kind = _value_type(name, cursor.type)
    if kind == "pointer" and cursor.type.kind == TypeKind.POINTER:
        target = cursor.type.get_pointee()
        actual = target.get_canonical()
        is_word = actual.kind == TypeKind.POINTER or actual.kind in _SCALARS
        is_writable = is_word and not actual.is_const_qualified() and actual.get_size() >= 4
        if is_writable and not _NOT_OUTPUTS.fullmatch(name) and "Batch" not in function:
            kind = ">" + _value_type(name, target).replace("string", "pointer")
    # Only a pointer to a name is known to be a terminated string on entry.
    if kind == "string" and not re.search(r"name|symbol|path|pciBusId", name, re.IGNORECASE):
        kind = "pointer"
    return _RENAMES.get(name, name), kind


def _signature(cursor: Cursor, result: Type) -> Signature | None:
    """None for a function that returns a structure: the trampoline does not forward those."""
    if result.get_canonical().kind == TypeKind.RECORD:
        return None
    parameters = [c for c in cursor.get_children() if c.kind == CursorKind.PARM_DECL]
    return Signature(
        "cudaError" in result.get_canonical().spelling,
        tuple(_argument(cursor.spelling, i, c) for i, c in enumerate(parameters)),
    )


class Headers:
    """The declarations that `source` makes with one toolkit's include folders."""

    def __init__(self, folders: list[Path], source: str, defines: list[str]) -> None:
        builtin = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
        flags = [f"-I{folder}" for folder in [*folders, "/graphics", builtin]]
        files = [
            (f"/graphics/{name}", f"#pragma once\n{t}") for name, t in _GRAPHICS_HEADERS.items()
        ]
        unit = Index.create().parse(
            "api.c", flags + [f"-D{name}" for name in defines], [("api.c", source), *files]
        )
        errors = [str(message) for message in unit.diagnostics if message.severity >= 3]
        if errors:
            raise ValueError("\n".join(errors))
        self._cursors = list(unit.cursor.get_children())

    def functions(self, pattern: str) -> dict[str, Signature]:
        found = {
            cursor.spelling: _signature(cursor, cursor.result_type)
            for cursor in self._cursors
            if cursor.kind == CursorKind.FUNCTION_DECL and re.match(pattern, cursor.spelling)
        }
        return {name: signature for name, signature in found.items() if signature}

    def typedef_names(self) -> list[str]:
        return [c.spelling for c in self._cursors if c.kind == CursorKind.TYPEDEF_DECL]

    def typedef_size(self, name: str) -> int:
        """How many parameters the function pointer type `name` has."""
        cursor = next(c for c in self._cursors if c.spelling == name)
        return sum(child.kind == CursorKind.PARM_DECL for child in cursor.get_children())

    def constants(self, enumeration: str) -> dict[int, str]:
        cursor = next(
            c for c in self._cursors if c.kind == CursorKind.ENUM_DECL and c.spelling == enumeration
        )
        return {c.enum_value: c.spelling for c in cursor.get_children()}
