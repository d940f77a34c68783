"""Usage: snippets.py PAGE OUTPUT. Makes a program that runs each C++ snippet of a page, in order.

A snippet is a whole program, or statements that run in a goroutine.
"""

import re
import sys
from pathlib import Path

page, output = map(Path, sys.argv[1:])
text = page.read_text(encoding="utf-8")
includes = ["<gort/net.h>", "<gort/runtime.h>", "<unistd.h>", "<filesystem>", "<iostream>",
            "<map>", "<shared_mutex>", "<thread>"]
parts = [f"#include {name}" for name in includes] + ["using namespace std::chrono_literals;"]
calls = []
for match in re.finditer(r"^```cpp\n(.*?)^```", text, re.M | re.S):
    line = text.count("\n", 0, match.start(1)) + 1
    code = f'\n#line {line} "{page}"\n{match[1]}'
    if "int main()" in code:
        parts.append(code.replace("int main()", f"void line{line}()"))
        calls.append(f"line{line}();")
    else:
        parts.append(f"void line{line}() {{{code}}}")
        calls.append(f"gort::run(line{line});")
output.write_text("\n".join([*parts, "int main() {", *calls, "}\n"]), encoding="utf-8")
