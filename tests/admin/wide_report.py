"""Prints a load report with every column of the widest tables, each with a long figure."""

import sys
import tempfile
from pathlib import Path

from scenarios import hogs, sizes
from scenarios.machine import Cores
from scenarios.report import Report
from scenarios.table import Row, Table

tables = {}
for scenario in (hogs, sizes):
    columns = scenario._COLUMNS
    row = Row("gort --preempt cooperative", "256 hash hogs, 0.1 ms",
              [{column.key: 888 for column in columns}])
    tables[scenario.__name__] = Table("title", columns, [row], "legend")
with tempfile.TemporaryDirectory() as folder:
    report = Report("run", "today", "cpu", Cores([0], [1]), 1, {}, {}, [], tables)
    sys.stdout.write(report.write(Path(folder, "report.json"))[1].read_text())
