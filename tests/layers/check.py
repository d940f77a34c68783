"""Checks that each layer includes only itself and those below it. Usage: check.py [ROOT]"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Both from the bottom up.
LAYERS = ("runtime", "netpoll", "server", "server/admin", "server/examples", "handlers",
          "handlers/app")
RUNTIME_FOLDERS = ("base", "os", "policy", "core", "sched", "preempt", "sysmon", "sync", "libc",
                   "trace", "run")
# The simulator runs the policy, with no kernel under it.
FORBIDDEN = {("policy", "os")}
NEXT_TO_THE_KERNEL = ("runtime/src/os", "runtime/src/libc", "runtime/arch", "runtime/internal")
# Neither knows the other.
PROTOCOLS = ("server/src/h1", "server/src/h2")
CHOOSES_THE_PROTOCOL = "server/src/connection.cc"

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.+?)[>"]')
KERNEL_HEADER = re.compile(r"(sys|linux)/.*|(unistd|pthread|sched|poll|fcntl|link)\.h")
SYSTEM_CALL = re.compile(r"\brawSyscall\b")


def layer_of(file: Path) -> str | None:
    return next((layer for layer in reversed(LAYERS) if file.is_relative_to(layer)), None)


def runtime_folder_of(file: Path) -> str | None:
    return file.parts[2] if file.is_relative_to("runtime/src") else None


class Tree:
    """Paths go in and come out relative to the root."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.sources = sorted({file.relative_to(self.root) for layer in LAYERS
                               for file in (self.root / layer).rglob("*")
                               if file.suffix in (".h", ".cc", ".S")})
        # Wider than any target's include path, so that adding to that hides nothing.
        self.include_path = sorted({Path("handlers/app")} | {
            folder for file in self.sources for folder in file.parents
            if folder.name in ("include", "internal", "src")}, key=self.rank)

    @staticmethod
    def rank(path: Path) -> tuple[int, Path]:
        return LAYERS.index(layer_of(path) or LAYERS[0]), path

    def find(self, name: str, beside: Path | None) -> Path | None:
        for folder in (*([beside] if beside else []), *self.include_path, Path()):
            file = (self.root / folder / name).resolve()
            if file.is_file() and file.is_relative_to(self.root):
                return file.relative_to(self.root)
        return None


def include_problem(tree: Tree, file: Path, name: str, quoted: bool) -> str | None:
    header = tree.find(name, file.parent if quoted else None)
    if header is None:
        return f"{name} is in no layer" if quoted else None
    for order, own, other in ((LAYERS, layer_of(file), layer_of(header)),
                              (RUNTIME_FOLDERS, runtime_folder_of(file),
                               runtime_folder_of(header))):
        if own in order and other in order and (
                order.index(other) > order.index(own) or (own, other) in FORBIDDEN):
            return f"{own} may not include {other} ({name})"
    for protocol in filter(header.is_relative_to, PROTOCOLS):
        if not any(map(file.is_relative_to, (protocol, CHOOSES_THE_PROTOCOL))):
            return f"only {protocol} and {CHOOSES_THE_PROTOCOL} may include {name}"
    return None if layer_of(header) else f"{name} is in no layer"


def problems(tree: Tree, file: Path) -> Iterator[str]:
    if runtime_folder_of(file) not in (None, *RUNTIME_FOLDERS):
        yield f"{file}: not in one of the runtime's folders: {' '.join(RUNTIME_FOLDERS)}"
    # The examples are users' programs.
    portable = layer_of(file) == "runtime" and not any(
        map(file.is_relative_to, (*NEXT_TO_THE_KERNEL, "runtime/examples")))
    only = f"in the runtime, only {', '.join(NEXT_TO_THE_KERNEL)} may"
    for number, line in enumerate((tree.root / file).read_text("utf-8").splitlines(), 1):
        if include := INCLUDE.match(line):
            name, quoted = include[2], include[1] == '"'
            if not quoted and KERNEL_HEADER.fullmatch(name):
                if portable:
                    yield f"{file}:{number}: {only} include <{name}>"
            elif problem := include_problem(tree, file, name, quoted):
                yield f"{file}:{number}: {problem}"
        elif portable and SYSTEM_CALL.search(line.partition("//")[0]):
            yield f"{file}:{number}: {only} call rawSyscall"


def main() -> None:
    tree = Tree(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2])
    if not tree.sources:
        sys.exit(f"no sources under {tree.root}")
    if found := [problem for file in tree.sources for problem in problems(tree, file)]:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
