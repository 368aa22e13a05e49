"""Write the table of functions that any_call.h describes. Usage: emit_table.py PROTOTYPES OUTPUT"""

import json
import re
import sys
from pathlib import Path

COVERED = re.compile(
    r"(TH\w*?(Tensor|Storage|Blas|Lapack)|THFile|thx_tensor|thx_storage)_(?P<verb>\w+)"
)
# All calls share one memory file, which must stay open and quiet. test_files.c calls these.
LEFT_OUT_FOR_FILES = {"THFile_close", "THFile_free", "THFile_pedantic", "THFile_readStringRaw"}
# These need files, foreign memory, a saved state or an undo. Other tests call them.
LEFT_OUT = re.compile(
    r"setFlag|clearFlag|newWithMapping|checkGPU|setRNGState|pin|unpin|wrap|rebind|.gemmBatched"
    r"|inferSize2|inferSizeN|inferExpandGeometry"
)
OBJECT = re.compile(r"TH(?P<cuda>Cuda)?(?P<type>\w*?)(?P<kind>Tensor|Storage)(?P<stars>\*+)")
ELEMENTS = {
    "unsigned char": "Byte",
    "char": "Char",
    "signed char": "Char",
    "short": "Short",
    "int": "Int",
    "long": "Long",
    "float": "Float",
    "double": "Double",
    "THHalf": "Half",
    "_Bool": "Bool",
    "THBFloat16": "BFloat16",
    "float _Complex": "ComplexFloat",
    "double _Complex": "ComplexDouble",
    "void": "Long",
    "void*": "Long",
}
SPECIAL = {
    "THCState*": "STATE",
    "THFile__*": "FILE",
    "THGenerator*": "GENERATOR",
    "THAllocator*": "ALLOCATOR",
    "_THCDeviceAllocator*": "DEVICE_ALLOCATOR",
    "THIntArrayRef": "LIST_REF",
    "thx_host_lock*": "NOTHING",
}
# The letters to try for each option. Some functions refuse some of them.
OPTIONS = {
    **dict.fromkeys(("trans", "transa", "transb"), "ntNT"),
    **dict.fromkeys(("jobz", "jobvl", "jobvr"), "NV"),
    **dict.fromkeys(("jobu", "jobvt"), "ASNO"),
    **{"uplo": "UL", "diag": "NU", "side": "LR", "vf": "VF", "xc": "XC"},
}


def is_real(spelling):
    return any(word in spelling for word in ("float", "double", "Half", "BFloat16"))


def describe(name, spelling):
    """Return the initialiser of a `parameter`."""
    kind, dtype, is_cuda = SPECIAL.get(spelling), "ANY_DTYPE", False
    if found := OBJECT.fullmatch(spelling):
        is_cuda = bool(found["cuda"])
        kind = found["kind"].upper() + "S" * (len(found["stars"]) - 1)
        if found["type"] or is_cuda:
            dtype = f"THX_DTYPE_{found['type'] or 'Float'}"
    elif name in OPTIONS and spelling in ("char", "char*"):
        kind = "OPTION" if spelling == "char*" else "LETTER"
        return f'{{"{name}", ARG_{kind}, ANY_DTYPE, 0, "{OPTIONS[name]}"}}'
    elif name == "context":
        kind = "NOTHING"
    elif not kind and spelling.endswith("*"):
        kind, dtype = "ARRAY", f"THX_DTYPE_{ELEMENTS[spelling[:-1]]}"
    elif not kind:
        kind = "REAL" if is_real(spelling) else "INTEGER"
    return f'{{"{name}", ARG_{kind}, {dtype}, {int(is_cuda)}, NULL}}'


def plain(spelling):
    return "void *" if spelling.endswith("*") else spelling


def read(spelling, value):
    if spelling in ("THHalf", "THBFloat16"):
        return f"TH_float2{spelling[2:].lower()}((float){value}.real_value)"
    if spelling == "THIntArrayRef":
        return f"{value}.list"
    field = "pointer" if "*" in spelling else "real_value" if is_real(spelling) else "integer"
    return f"({spelling}){value}.{field}"


def thunk(name, result, types):
    arguments = ", ".join(read(each, f"a[{i}]") for i, each in enumerate(types))
    call = f"(({result} (*)({', '.join(types) or 'void'}))f)({arguments})"
    body = f"return (intptr_t){call};" if result in ("void *", "int") else f"{call}; return 0;"
    return f"static intptr_t {name}(void (*f)(void), const argument *a) {{ (void)a; {body} }}"


def main(prototypes, output):
    thunks, rows = {}, []
    for name, (result, parameters, _) in json.loads(Path(prototypes).read_text())[
        "functions"
    ].items():
        found = COVERED.fullmatch(name)
        if not found or LEFT_OUT.fullmatch(found["verb"]) or name in LEFT_OUT_FOR_FILES:
            continue
        signature = plain(result), tuple(plain(spelling) for _, spelling in parameters)
        caller = thunks.setdefault(signature, f"call_{len(thunks)}")
        returned = OBJECT.fullmatch(result)
        owned = returned["kind"].upper() if returned and found["verb"] != "storage" else "NOTHING"
        listed = ", ".join(describe(*parameter) for parameter in parameters) or "{0}"
        rows.append(
            f'{{"{name}", "{found["verb"]}", (void (*)(void)){name}, {caller}, ARG_{owned}, '
            f"{len(parameters)}, (const parameter[]){{{listed}}}}},"
        )
    lines = [
        '#include "any_call/any_call.h"',
        *(thunk(caller, *signature) for signature, caller in thunks.items()),
        "const function functions[] = {",
        *rows,
        "};",
        f"const int function_count = {len(rows)};",
    ]
    Path(output).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
