"""gdb commands for gort: `info goroutines` and `goroutine ID [COMMAND]`. Load with `source`.

They only read memory, so they work on a core file too. gort must have its debug information.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import gdb  # type: ignore[import]
import gdb.unwinder  # type: ignore[import]

# What Boost.Context leaves on top of a stack, lowest first. What lies below varies by version.
SAVED_REGISTERS = ("r12", "r13", "r14", "r15", "rbx", "rbp", "rip")
MAX_CONTEXT_WORDS = 12
WORD = 8

# EINTR, and the kernel's own codes for a call that it will restart.
INTERRUPTED = (4, 512, 513, 514, 516)

# A frame in a file with one of these in its path is not where the user's code waits.
LIBRARY_PATHS = ("/include/gort/", "/runtime/src/", "/runtime/arch/", "/runtime/internal/",
                 "/netpoll/src/", "/include/c++/", "/sysdeps/", "/nptl/")


def plain(value: Any) -> Any:
    """What a Relaxed or a std::atomic holds."""
    while (kind := value.type.strip_typedefs()).code == gdb.TYPE_CODE_STRUCT:
        value = value[next(field for field in kind.fields() if hasattr(field, "bitpos"))]
    return value


def word_at(address: int) -> int:
    return int.from_bytes(gdb.selected_inferior().read_memory(address, WORD), "little")


def scheduler() -> Any:
    try:
        address = word_at(int(gdb.parse_and_eval("(unsigned long) &gort_sched")))
        kind = gdb.lookup_type("gort::detail::Sched")
    except gdb.error as error:
        raise gdb.GdbError(f"this needs a gort program with debug information: {error}")
    if address == 0:
        raise gdb.GdbError("gort::run is not running")
    return gdb.Value(address).cast(kind.pointer())


def goroutines() -> Iterator[Any]:
    """Every live G. They follow the header of each chunk of stacks."""
    chunk = plain(scheduler()["stacks"]["chunks_"])
    kind = gdb.lookup_type("gort::detail::G").pointer()
    while chunk:
        if chunk["capacity"] == 0:
            raise gdb.GdbError("this core file lacks the stacks: gcore cannot read guard regions")
        first = (chunk + 1).cast(kind)
        for index in range(int(plain(chunk["used"]))):
            if name_of(first[index]["state"]) != "Dead":
                yield first[index]
        chunk = chunk["older"]


def id_of(g: Any) -> int:
    return int(plain(g["origin"]["id"]))


def is_held(g: Any) -> bool:
    return bool(g["binding"]["held_"])


def name_of(enumerator: Any) -> str:
    return str(plain(enumerator)).rpartition("::k")[2]


def is_asleep(g: Any) -> bool:
    """Whether the stop has interrupted a system call, which sysmon may not have noticed."""
    with selected(g):
        register = gdb.selected_frame().read_register
        return int(register("orig_rax")) >= 0 and -int(register("rax")) in INTERRUPTED


def state_of(g: Any) -> str:
    state = name_of(g["state"])
    if state == "Running":
        if plain(g["m"]["syscallStart"]):
            return "blocking"
        return "blocked, unannounced" if is_asleep(g) else "running"
    if state == "Runnable":
        return "held" if is_held(g) else "runnable"
    return f"waiting: {name_of(g['reason'])}"


def thread_of(g: Any) -> Any:
    """None if the G is off its stack."""
    if name_of(g["state"]) != "Running" and not is_held(g):
        return None
    tid = int(plain(g["m"]["thread"]["tid_"]))
    return next(each for each in gdb.selected_inferior().threads() if each.ptid[1] == tid)


def saved_registers(g: Any) -> dict[str, int]:
    base = int(g["stack"]["context"])
    words = [word_at(base + WORD * i) for i in range(MAX_CONTEXT_WORDS)]
    # Stack::frame is the saved rbp. Another register may hold the same, but no code follows it.
    for at in range(SAVED_REGISTERS.index("rbp"), len(words) - 1):
        if words[at] == int(g["stack"]["frame"]) and gdb.find_pc_line(words[at + 1]).symtab:
            end = at + 2
            registers = dict(zip(SAVED_REGISTERS, words[end - len(SAVED_REGISTERS):end]))
            return {**registers, "rsp": base + WORD * end}
    raise gdb.GdbError(f"goroutine {id_of(g)} is in the middle of a switch")


class FrameId:
    def __init__(self, sp: Any, pc: Any) -> None:
        self.sp, self.pc = sp, pc


class Graft(gdb.unwinder.Unwinder):  # type: ignore[misc]
    """Makes a parked G's stack appear as the caller of the selected thread's newest frame.

    Not chosen: writing the G's registers into the thread. A core file's cannot be written.
    """

    def __init__(self) -> None:
        super().__init__("gort")
        self.enabled = False
        self.registers: dict[str, int] = {}
        self.onto = 0

    def __call__(self, pending: Any) -> Any:
        if int(pending.read_register("rsp")) != self.onto:
            return None
        kind = pending.read_register("rsp").type
        below = gdb.Value(self.registers["rsp"] - WORD).cast(kind)
        info = pending.create_unwind_info(FrameId(below, pending.read_register("rip")))
        for name, value in self.registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(kind))
        return info

    @contextlib.contextmanager
    def showing(self, g: Any) -> Iterator[None]:
        self.registers = saved_registers(g)
        self.onto = int(gdb.newest_frame().read_register("rsp"))
        self.enabled = True
        try:
            gdb.invalidate_cached_frames()
            frame = gdb.newest_frame()
            while int(frame.read_register("rsp")) == self.onto:
                frame = frame.older()
            frame.select()
            yield
        finally:
            self.enabled = False
            gdb.invalidate_cached_frames()


GRAFT = Graft()


@contextlib.contextmanager
def selected(g: Any) -> Iterator[None]:
    """Selects the G's newest frame, and afterwards what was selected before."""
    thread_before, level_before = gdb.selected_thread(), gdb.selected_frame().level()
    try:
        if thread := thread_of(g):
            thread.switch()
            gdb.newest_frame().select()
            yield
        else:
            with GRAFT.showing(g):
                yield
    finally:
        thread_before.switch()
        gdb.execute(f"select-frame level {level_before}")


def has_started(g: Any) -> bool:
    return bool(g["stack"]["frame"]) or thread_of(g) is not None


def place_of(g: Any) -> str:
    """The newest frame that is the user's, or else the newest."""
    if not has_started(g):
        return "not started"
    with selected(g):
        frame = newest = gdb.selected_frame()
        while frame is not None:
            line = frame.find_sal()
            if line.symtab and not any(path in line.symtab.fullname() for path in LIBRARY_PATHS):
                file = line.symtab.filename.rpartition("/")[2]
                return f"{frame.name()} at {file}:{line.line}"
            frame = frame.older()
        return str(newest.name())


def from_selected_frame(command: str) -> str:
    """Makes a backtrace leave out the frames of the thread that a parked G is grafted onto."""
    if not re.fullmatch(r"(backtrace|bt|where)( +-?full)?", command.strip()):
        return command
    count, frame = 0, gdb.selected_frame()
    while frame is not None:
        count, frame = count + 1, frame.older()
    return f"{command} -{count}"


class InfoGoroutines(gdb.Command):  # type: ignore[misc]
    """List the goroutines: id, state, gdb's number for its thread if it has one, and where it is.
Usage: info goroutines"""

    def __init__(self) -> None:
        super().__init__("info goroutines", gdb.COMMAND_STACK, gdb.COMPLETE_NONE)

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        everyone = sorted(goroutines(), key=id_of)
        print(f"{'Id':>6}  {'State':<21} {'Thread':<6}  Where")
        for g in everyone:
            thread = thread_of(g)
            try:
                place = place_of(g)
            except (gdb.error, gdb.GdbError) as error:
                place = f"({error})"
            print(f"{id_of(g):>6}  {state_of(g):<21} {thread.num if thread else '':<6}  {place}")


class Goroutine(gdb.Command):  # type: ignore[misc]
    """Run a command that inspects a stack, by default `backtrace`, on a goroutine's.
Usage: goroutine ID|all [COMMAND]"""

    def __init__(self) -> None:
        super().__init__("goroutine", gdb.COMMAND_STACK, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        which, _, command = argument.strip().partition(" ")
        if which != "all" and not which.isdecimal():
            raise gdb.GdbError("Usage: goroutine ID|all [COMMAND]")
        chosen = [g for g in goroutines() if which == "all" or id_of(g) == int(which)]
        if not chosen:
            raise gdb.GdbError(f"no goroutine {which}")
        for g in sorted(chosen, key=id_of):
            print(f"goroutine {id_of(g)} [{state_of(g)}]:")
            if not has_started(g):
                print(f"not started; will call {g['origin']['entry']}")
                continue
            try:
                with selected(g):
                    gdb.execute(from_selected_frame(command or "backtrace"))
            except gdb.error as error:
                raise gdb.GdbError(str(error))


gdb.unwinder.register_unwinder(None, GRAFT, replace=True)
InfoGoroutines()
Goroutine()
