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
    TypeKind.SCHAR: "u8",
    TypeKind.CHAR_S: "u8",
    TypeKind.BOOL: "u8",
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
    "struct cublasContext": "handle",
    "struct cublasLtContext": "handle",
    "struct cudnnContext": "handle",
    "struct cusolverDnContext": "handle",
    "struct cusolverSpContext": "handle",
    "struct cusparseContext": "handle",
    "struct ncclComm": "handle",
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

    def row(self, name: str, versions: str, function_class: str) -> str:
        result = "status" if self.returns_status else "other"
        arguments = [f"{argument}:{kind}" for argument, kind in self.arguments]
        return " ".join([name, versions, function_class, result, *arguments])


def _value_type(name: str, declared: Type) -> str:
    actual = declared.get_canonical()
    if actual.kind == TypeKind.POINTER:
        if name in _KERNEL_NAMES and actual.spelling == "const void *":
            return "kernel"
        return _POINTEES.get(actual.get_pointee().spelling, "pointer")
    if actual.kind in (TypeKind.INCOMPLETEARRAY, TypeKind.CONSTANTARRAY):
        return "pointer"
    if actual.kind == TypeKind.RECORD:
        return "dim3" if actual.spelling == "struct dim3" else f"struct{actual.get_size()}"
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


def _is_vector(declared: Type) -> bool:
    """A small structure of floats, such as cuComplex, is passed in vector registers."""
    actual = declared.get_canonical()
    floats = (TypeKind.FLOAT, TypeKind.DOUBLE)
    is_small = actual.kind == TypeKind.RECORD and actual.get_size() <= 16
    return is_small and any(field.type.kind in floats for field in actual.get_fields())


def _signature(cursor: Cursor, status: str) -> Signature | None:
    """None for a function whose arguments or result the trampoline cannot forward."""
    result = cursor.result_type
    parameters = [c for c in cursor.get_children() if c.kind == CursorKind.PARM_DECL]
    if result.get_canonical().kind == TypeKind.RECORD or any(
        _is_vector(parameter.type) for parameter in parameters
    ):
        return None
    return Signature(
        status in result.spelling + result.get_canonical().spelling,
        tuple(_argument(cursor.spelling, i, c) for i, c in enumerate(parameters)),
    )


class Headers:
    """The declarations that `source` makes with one toolkit's include folders."""

    def __init__(
        self, folders: list[Path], source: str, defines: list[str], status: str = "cudaError"
    ) -> None:
        self._status = status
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
            cursor.spelling: _signature(cursor, self._status)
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
        kinds = (CursorKind.ENUM_DECL, CursorKind.TYPEDEF_DECL)
        named = next(c for c in self._cursors if c.kind in kinds and c.spelling == enumeration)
        cursor = named.type.get_canonical().get_declaration()
        # A code's later names are old ones, kept as aliases.
        return {c.enum_value: c.spelling for c in reversed(list(cursor.get_children()))}
