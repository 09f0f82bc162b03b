"""Reads the C headers of an SDK, and writes the assertions that every later one must meet.

It refuses any declaration that it does not understand, so that nothing goes unchecked.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FROZEN = Path(__file__).resolve().parent / "1.0/include"
ALL_FROZEN = sorted(Path(__file__).resolve().parent.glob("*/include"))
CC = os.environ.get("CC", "cc")
CXX = os.environ.get("CXX", "c++")

# A statement ends at the first semicolon outside braces.
STATEMENT = re.compile(r"((?:[^;{]|\{[^}]*\})*);")
STRUCT = re.compile(r"typedef struct (\w+) \{(.*); \} \1")
ENUM = re.compile(r"enum \{(.*)\}")
TYPEDEF = re.compile(r"typedef ([\w *]+) (\w+)")
FUNCTION = re.compile(r"__attribute__\(\(\S+\)\) ([\w *]+) (\w+)(\(.*\))")
FIELD = re.compile(r"([\w *]+ \(\*)(\w+)(\)\(.*\))|([\w *]+ )(\w+)()")
MACRO = re.compile(r"#define (\w+)(\(.*?\))? ?(.*)")

# A field in the padding between two others moves neither, but an old plugin leaves rubbish there.
PRELUDE = """
template <typename T> struct exactly { template <typename U> requires (__is_same(T, U)) operator U() const; };
template <typename Struct, typename... Fields>
concept opens_with = requires { Struct{exactly<Fields>()...}; };
struct text { const char* data; size_t size; };
constexpr bool has_texts(std::initializer_list<text> texts, auto... old) {
  const text* next = texts.begin();
  return texts.size() == sizeof...(old) && ((__builtin_strcmp(next++->data, old) == 0) && ...);
}
"""


@dataclass
class Struct:
    name: str
    fields: dict[str, str]  # From name to type.

    @property
    def may_grow(self) -> bool:
        return next(iter(self.fields)) == "struct_size"

    def assertions(self) -> Iterator[tuple[str, str]]:
        name, old = self.name, f"old::{self.name}"
        for field, kind in self.fields.items():
            yield f"offsetof({name}, {field}) == offsetof({old}, {field})", f"{name}.{field} has moved"
            yield f"sizeof({name}::{field}) == sizeof({old}::{field})", f"{name}.{field} has another size"
            yield f"__is_same(decltype({name}::{field}), {kind})", f"{name}.{field} has another type"
        yield f"opens_with<{name}, {', '.join(self.fields.values())}>", f"{name} has other fields"
        if not self.may_grow:
            yield f"sizeof({name}) == sizeof({old})", f"{name} has another size"
            yield f"alignof({name}) == alignof({old})", f"{name} has another alignment"


def read_struct(name: str, body: str) -> Struct:
    fields = {}
    for declaration in body.split(";"):
        if not (match := FIELD.fullmatch(declaration.strip())):
            raise ValueError(f"cannot read a field of {name}: {declaration}")
        before, field, after = (part for part in match.groups() if part is not None)
        fields[field] = (before + after).strip()
    return Struct(name, fields)


def macro_assertions(line: str) -> Iterator[tuple[str, str]]:
    if not (match := MACRO.fullmatch(line)):
        raise ValueError(f"cannot read {line}")
    name, parameters, value = match.groups()
    # Include guards have no value, and the plugins in 1.0/plugins use the macros that have parameters.
    if parameters or not value:
        return
    if value.startswith('"'):
        yield f"__builtin_strcmp({name}, {value}) == 0", f"{name} has another value"
    elif value.startswith("{"):
        texts = ", ".join(re.findall(r'"[^"]*"', value))
        yield f"has_texts({name}, {texts})", f"{name} has another value"
    else:
        yield f"{name} {'>=' if name == 'SCORIA_ABI_MINOR' else '=='} ({value})", f"{name} has another value"


class Abi:
    def __init__(self, include: Path) -> None:
        command = [CC, "-std=c11", "-E", "-dD", "-I", str(include), str(include / "scoria/abi.h")]
        own = False
        lines = []
        for line in subprocess.check_output(command, text=True).splitlines():
            if marker := re.match(r'# \d+ "(.*)"', line):
                own = Path(marker[1]).is_relative_to(include)
            elif own:
                lines.append(line.strip())
        self._macros = [line for line in lines if line.startswith("#")]
        self._code = " ".join(" ".join(line for line in lines if not line.startswith("#")).split())
        self._statements = [statement.strip() for statement in STATEMENT.findall(self._code)]
        self.structs = [
            read_struct(*match.groups()) for match in map(STRUCT.fullmatch, self._statements) if match
        ]

    def _assertions(self) -> Iterator[tuple[str, str]]:
        for line in self._macros:
            yield from macro_assertions(line)
        for struct in self.structs:
            yield from struct.assertions()
        for statement in self._statements:
            if match := ENUM.fullmatch(statement):
                for name in (item.split()[0] for item in match[1].split(",")):
                    yield f"+{name} == +old::{name}", f"{name} has another value"
            elif match := TYPEDEF.fullmatch(statement):
                yield f"__is_same({match[2]}, {match[1]})", f"{match[2]} has another type"
            elif match := FUNCTION.fullmatch(statement):
                yield f"__is_same(decltype({match[2]}), {match[1]}{match[3]})", f"{match[2]} has another type"
            elif not STRUCT.fullmatch(statement):
                raise ValueError(f"cannot read {statement}")

    def breaches_in(self, include: Path) -> str:
        """The compiler's errors if the headers in this folder break the ABI, or else nothing."""
        source = [
            "#include <stddef.h>\n#include <stdint.h>\n#include <initializer_list>",
            f"namespace old {{ {self._code} }}",
            '#include "scoria/abi.h"',
            PRELUDE,
            *(f'static_assert({condition}, "{message}");' for condition, message in self._assertions()),
        ]
        return errors_of([CXX, "-std=c++20", "-I", str(include), "-x", "c++", "-"], "\n".join(source))


def structs_of_plugins(include: Path) -> dict[str, dict[str, str]]:
    """The fields of each struct that may grow, and that its comment gives to the plugin."""
    text = "".join(header.read_text() for header in include.rglob("*.h"))
    names = re.findall(r"\[plugin,[^/]*/\ntypedef struct (\w+)", text)
    return {each.name: each.fields for each in Abi(include).structs if each.may_grow and each.name in names}


def errors_of(command: list[str], source: str = "") -> str:
    every_error = ["-ferror-limit=0"] if "clang" in command[0] else []
    run = subprocess.run(
        [*command, *every_error, "-fsyntax-only"], input=source, capture_output=True, text=True, check=False
    )
    return f"status {run.returncode}\n{run.stderr}" if run.returncode != 0 else ""
