"""Usage: snippets.py OUTPUT PAGE... Makes a program that runs each C++ snippet, in order.

A snippet is a whole program, or statements that run in a goroutine.
"""

import re
import sys
from pathlib import Path

output, *pages = map(Path, sys.argv[1:])
includes = ["<gort/net.h>", "<gort/runtime.h>", "<unistd.h>", "<filesystem>", "<iostream>",
            "<fstream>", "<map>", "<shared_mutex>", "<thread>"]
parts = [f"#include {name}" for name in includes] + ["using namespace std::chrono_literals;"]
calls = []
for page in pages:
    text = page.read_text(encoding="utf-8")
    for match in re.finditer(r"^```cpp\n(.*?)^```", text, re.M | re.S):
        line = text.count("\n", 0, match.start(1)) + 1
        name = f"snippet{len(calls)}"
        code = f'\n#line {line} "{page}"\n{match[1]}'
        if "int main()" in code:
            parts.append(code.replace("int main()", f"void {name}()"))
            calls.append(f"{name}();")
        else:
            parts.append(f"void {name}() {{{code}}}")
            calls.append(f"gort::run({name});")
output.write_text("\n".join([*parts, "int main() {", *calls, "}\n"]), encoding="utf-8")
