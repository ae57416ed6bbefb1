"""The package's idea of each struct and function is the C compiler's."""

import ctypes
import re

from support import ROOT, run

from isobit import _prototypes, _structs

STRUCTS = {name: value for name, value in vars(_structs).items() if name.startswith("isobit_")}
# The library owns these and may append to them, so the package lists only the fields that it reads.
DESCRIPTION = re.compile(r"_(info|entry)$")
HEADERS = sorted((ROOT / "include/isobit").glob("*.h"))
SCALARS = {"?": "bool", "f": "float", "d": "double", "c": "char", "B": "uint8_t", "L": "size_t"}


def condition(c_type, kind):
    """A C condition that holds if that type is what this ctypes type represents."""

    def is_one_of(*names):
        return " || ".join(f"__builtin_types_compatible_p({c_type}, {name})" for name in names)

    value, code = f"*(__typeof__({c_type}) *)0", getattr(kind, "_type_", None)
    if kind is None:
        return is_one_of("void")
    if issubclass(kind, ctypes.Structure):
        return is_one_of(kind.__name__)
    if issubclass(kind, ctypes.Array):
        element = condition(f"__typeof__(({value})[0])", code)
        return f"sizeof({c_type}) == {ctypes.sizeof(kind)} && ({element})"
    if isinstance(code, type):
        return condition(f"__typeof__(({value})[0])", code)
    if code == "z":
        return is_one_of("const char *", "const uint8_t *")
    if code in ("i", "I"):  # An enum is as good as either.
        return is_one_of("int", "unsigned")
    if code in SCALARS:
        return is_one_of(SCALARS[code], *(["uint64_t"] if code == "L" else []))
    return f"__builtin_classify_type({value}) == __builtin_classify_type((void *)0)"


def assert_compiles(conditions):
    lines = [f'#include "{header}"' for header in HEADERS]
    lines += [f'_Static_assert({test}, "{about}");' for about, test in conditions]
    result = run("cc", "-fsyntax-only", "-I", ROOT / "include", "-xc", "-", input="\n".join(lines))
    assert result.returncode == 0, result.stderr


def struct_conditions(name, struct):
    relation = ">=" if DESCRIPTION.search(name) else "=="
    yield f"size of {name}", f"sizeof({name}) {relation} {ctypes.sizeof(struct)}"
    for field, kind in struct._fields_:
        offset = getattr(struct, field).offset
        yield f"offset of {name}.{field}", f"offsetof({name}, {field}) == {offset}"
        yield f"type of {name}.{field}", condition(f"__typeof__((({name} *)0)->{field})", kind)


def test_each_struct_has_the_layout_of_its_header():
    assert len(STRUCTS) > 20
    assert_compiles(each for item in STRUCTS.items() for each in struct_conditions(*item))


def function_conditions(name, kinds, headers):
    result, listed = re.search(rf"ISOBIT_API ([\w *]+)\b{name}\((.*?)\);", headers, re.S).groups()
    parameters = [] if listed == "void" else " ".join(listed.split()).split(",")
    # Without its name, a parameter is its type.
    types = [re.sub(r"\w+(\[\d+\])?$", lambda m: "*" if m[1] else "", p) for p in parameters]
    assert len(types) + 1 == len(kinds), name
    for position, (c_type, kind) in enumerate(zip([result, *types], kinds, strict=True)):
        yield f"{name}, at {position}", condition(c_type, kind)


def test_each_function_has_the_parameters_of_its_header():
    headers = "".join(header.read_text() for header in HEADERS)
    prototypes = _prototypes.OTHERS | {
        name: (ctypes.c_int, *leading, _prototypes.Error)
        for name, leading in _prototypes.FALLIBLE.items()
    }
    assert_compiles(
        each for item in prototypes.items() for each in function_conditions(*item, headers)
    )
