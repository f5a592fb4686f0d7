"""Watches a program from inside: times the user's functions, and keeps some of their calls.

Whether a call is heavy is known only when it ends, and by then its arguments may have changed. So the first
call of each size is written to disk as it begins, and later ones while that costs little.
"""

import atexit
import contextlib
import dis
import json
import math
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_OPTIMIZED
from pathlib import Path
from time import perf_counter, thread_time
from types import CodeType, FrameType, FunctionType
from typing import Any

from .functions import Ownership, find_function
from .keeping import Argument, CannotKeep, arguments_of, checksum_of, digest, keep, outline
from .reach import Modules

# What the program may lose, in seconds and as a share of its own time.
_FOR_LATER_CALLS, _FOR_FIRST_CALLS, _FOR_WATCHING = (0.3, 0.05), (10.0, 0.5), (10.0, 1.0)
_MOST_ON_DISK = 1 << 30
_MOST_SIZES, _MANY_CALLS, _SHORT_SECONDS = 64, 10_000, 100e-6
_REPORT_SECONDS = 0.25
_TEST_RUNNERS = ("_pytest.", "pluggy.", "unittest.")
_NOTHING_TO_CHECK = (
    "it returns nothing, and leaves its arguments as they were, so there is no answer to check"
)


class _Function:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.function: FunctionType | None = None
        """Set if its calls are to be kept."""
        self.facts: dict[str, Any] = {}
        self.forget()

    def forget(self) -> None:
        self.frame: FrameType | None = None
        """That of the outermost call which is running."""
        self.start = self.imports_before = self.seconds = 0.0
        self.calls = self.size = 0
        self.entered: tuple[dict[str, Any], list[Argument]] | None = None
        self.calls_by_size: Counter[int] = Counter()
        self.spent: dict[tuple[int, int], float] = {}
        """By the size of the arguments, and the binary logarithm of a call's time. So is `kept`."""
        self.kept: dict[tuple[int, int], dict[str, Any]] = {}


class _Hook(partial[None]):
    def __bool__(self) -> bool:
        """pytest-benchmark takes off any profiler that it finds, for just the calls that matter."""
        return False


class Recorder:
    def __init__(self, spool: str, named: list[str], folder: str) -> None:
        self._spool, self._named, self._ownership = Path(spool), named, Ownership(named, folder)
        self._modules = Modules(self._ownership, digest)
        self._known: dict[int, _Function | None] = {}
        self._codes: list[CodeType] = []  # so that no other takes the id of one
        self._imports: _Function | None = None
        self._lock = threading.RLock()
        self._events, self._event_seconds = 0, 0.0
        self._hook = _Hook(self._on_event)
        self._event_seconds = self._cost_of_an_event()
        self._begin()

    def start(self) -> None:
        atexit.register(self._end)
        os.register_at_fork(after_in_child=self._begin)
        threading.setprofile(self._on_event)
        sys.setprofile(self._hook)

    def _begin(self) -> None:
        self._name, self._lock = f"{os.getpid()}-{os.urandom(4).hex()}", threading.RLock()
        self._events, self._keeping_seconds, self._started = 0, 0.0, perf_counter()
        self._serial, self._on_disk, self._next_report = 0, 0, 0.0
        self._cut_short, self._has_ended = "", False
        for record in filter(None, self._known.values()):
            record.forget()

    def _cost_of_an_event(self) -> float:
        def seconds(hook: Callable[..., None] | None) -> float:
            sys.setprofile(hook)
            start = thread_time()
            for _ in range(500):
                len(())
            sys.setprofile(None)
            return (thread_time() - start) / 1000

        return max(min(seconds(self._hook) for _ in range(3)) - seconds(None), 0)

    def _now(self) -> float:
        """The program's own time: what watching it has cost is taken off."""
        return perf_counter() - self._started - self._keeping_seconds - self._events * self._event_seconds

    def _on_event(self, frame: FrameType, event: str, value: Any) -> None:
        self._events += 1
        if event == "call":
            try:
                record = self._known[id(frame.f_code)]
            except KeyError:
                record = self._guarded(self._meet, frame)
            if record is not None and record.frame is None:
                self._enter(record, frame)
        elif event == "return":
            record = self._known.get(id(frame.f_code))
            if record is not None and record.frame is frame:
                self._leave(record, frame, value)
        elif value is open and event == "c_call":
            self._guarded(self._note_file, frame)

    def _guarded(self, step: Callable[..., Any], *args: Any) -> Any:
        """No fault of ours may reach the program, and the time is not the program's."""
        start = perf_counter()
        try:
            with self._lock:
                return step(*args)
        except Exception:
            return None
        finally:
            self._keeping_seconds += perf_counter() - start

    def _meet(self, frame: FrameType) -> _Function | None:
        code, namespace = frame.f_code, frame.f_globals
        self._codes.append(code)
        self._known[id(code)] = None
        record = _Function(code)
        if code.co_name == "_find_and_load" and code.co_filename.startswith("<frozen importlib"):
            self._imports = record
        elif not self._ownership.is_users(code.co_filename) or self._cut_short:
            return None
        elif code.co_name != "<module>":
            given = self._ownership.name_given(code, namespace)
            if not given and (not code.co_flags & CO_OPTIMIZED or code.co_name[0] == "<" or _is_test(frame)):
                return None
            function = find_function(namespace, code.co_qualname)
            problem = _why_no_kernel(code, function, bool(given))
            record.function = None if problem or (self._named and not given) else function
            record.facts = {"file": code.co_filename, "name": code.co_qualname, "given": given}
            record.facts |= {"module": namespace.get("__name__"), "problem": problem}
        self._known[id(code)] = record
        return record

    def _enter(self, record: _Function, frame: FrameType) -> None:
        record.frame = frame
        record.calls += 1
        if record.function and (record.calls < _MANY_CALLS or record.seconds > record.calls * _SHORT_SECONDS):
            self._guarded(self._consider, record, frame)
        record.imports_before = self._imports.seconds if self._imports else 0.0
        record.start = self._now()

    def _leave(self, record: _Function, frame: FrameType, value: Any) -> None:
        now = self._now()
        seconds = now - record.start
        if self._imports and record is not self._imports:  # which only a first call pays for
            seconds -= self._imports.seconds - record.imports_before
        seconds = max(seconds, 1e-9)
        record.seconds += seconds
        key = record.size, math.frexp(seconds)[1]
        record.spent[key] = record.spent.get(key, 0.0) + seconds
        self._events += 6  # these steps cost about as much
        if record.entered:
            self._guarded(self._file_away, record, key, seconds, value)
        elif record.code.co_name == "<module>":
            self._guarded(self._modules.note_imported, frame.f_globals)
        record.frame = None
        if now > self._next_report:
            self._guarded(self._take_stock)

    def _consider(self, record: _Function, frame: FrameType) -> None:
        assert record.function
        args = arguments_of(record.function, frame.f_locals)
        size = hash(tuple(_extent(arg.value).bit_length() for arg in args))
        record.size = size if size in record.calls_by_size or len(record.calls_by_size) < _MOST_SIZES else 0
        record.calls_by_size[record.size] += 1
        count = record.calls_by_size[record.size]
        seconds, share = _FOR_FIRST_CALLS if count == 1 else _FOR_LATER_CALLS
        # The first is often a poor one, such as a field that is still zero.
        if (count > 16 and count.bit_count() > 1) or self._keeping_seconds > seconds + share * self._now():
            return
        self._serial += 1
        file = self._spool / f"{self._name}-{self._serial}.zip"
        call: dict[str, Any] = {"outline": outline(args)}
        try:
            call |= keep(str(file), record.function, args, self._modules)
            call |= {"data": file.name, "bytes": file.stat().st_size}
        except Exception as error:
            file.unlink(missing_ok=True)
            call["problem"] = str(error) if isinstance(error, CannotKeep) else f"it cannot be kept: {error!r}"
        record.entered = call, args

    def _file_away(self, record: _Function, key: tuple[int, int], seconds: float, value: Any) -> None:
        assert record.entered and record.frame
        (call, args), record.entered = record.entered, None
        step = dis.opname[record.code.co_code[record.frame.f_lasti]]
        is_judged = "data" in call and not self._has_ended
        if is_judged and not step.startswith("RETURN"):
            self._discard(call, "it ended in an exception")
        elif is_judged and value is None and checksum_of(arg.value for arg in args) == call["checksum"]:
            self._discard(call, _NOTHING_TO_CHECK)
        if "data" in call or "data" not in record.kept.get(key, ()):
            self._discard(record.kept.get(key, {}), "")
            record.kept[key] = call | {"seconds": seconds}
        self._on_disk += call.get("bytes", 0)
        if self._on_disk > _MOST_ON_DISK:
            self._make_room()
        if seconds > 0.01:
            self._next_report = 0.0  # a pool's worker is ended without a word

    def _make_room(self) -> None:
        """The calls that stand for the least time go first."""
        kept = [(record, key) for record in filter(None, self._known.values()) for key in record.kept]
        self._on_disk = sum(record.kept[key].get("bytes", 0) for record, key in kept)
        for record, key in sorted(kept, key=lambda pair: pair[0].spent[pair[1]]):
            if self._on_disk > _MOST_ON_DISK and record.kept[key].get("bytes", 0) > 1 << 20:
                self._on_disk -= record.kept[key]["bytes"]
                self._discard(record.kept.pop(key), "")

    def _discard(self, call: dict[str, Any], problem: str) -> None:
        if "data" in call:
            (self._spool / call.pop("data")).unlink()
        call.update(problem=problem, bytes=0)

    def _note_file(self, frame: FrameType) -> None:
        if frame.f_globals.get("__name__") == "tokenize":  # a warning quotes its line
            return
        importing_since = self._imports.start if self._imports and self._imports.frame else -1.0
        for record in filter(None, self._known.values()):
            if record.frame and record.facts and record.start > importing_since:
                record.facts["opens_files"] = True

    def _take_stock(self) -> None:
        if self._has_ended:  # as another thread now finds
            sys.setprofile(None)
            return
        allowed = _FOR_WATCHING[0] + _FOR_WATCHING[1] * self._now()
        found = {record.facts.get("given") for record in filter(None, self._known.values()) if record.calls}
        if self._events * self._event_seconds > allowed and found.issuperset(self._named):
            self._end("watching more would have slowed it too much")
        else:
            self._report()

    def _end(self, reason: str = "") -> None:
        self._cut_short = reason or ("" if sys.getprofile() is self._hook else "another profiler took over")
        sys.setprofile(None)
        threading.setprofile(None)
        if not self._has_ended:
            self._has_ended = True
            for record in list(filter(None, self._known.values())):
                if record.frame and record.facts and reason:
                    self._leave(record, record.frame, None)
            self._guarded(self._report)

    def _report(self) -> None:
        now = self._now()
        self._next_report = now + _REPORT_SECONDS
        functions = [
            record.facts
            | {"calls": record.calls, "spent": [(*key, seconds) for key, seconds in record.spent.items()]}
            | {"kept": [(*key, call) for key, call in record.kept.items()]}
            for record in list(self._known.values())
            if record and record.facts and record.spent
        ]
        report = {"functions": functions, "roots": list(self._modules.roots), "cut_short": self._cut_short}
        report |= {"seconds": now, "lost_seconds": perf_counter() - self._started - now}
        draft = self._spool / f"{self._name}.draft"
        draft.write_text(json.dumps(report))
        draft.replace(draft.with_suffix(".json"))


def _is_test(frame: FrameType) -> bool:
    """Or a fixture, or a hook."""
    caller = frame.f_back.f_globals.get("__name__", "") if frame.f_back else ""
    in_test_file = "test" in Path(frame.f_code.co_filename).stem
    return caller.startswith(_TEST_RUNNERS) or (in_test_file and frame.f_code.co_name.startswith("test"))


def _why_no_kernel(code: CodeType, function: FunctionType | None, is_named: bool) -> str:
    if code.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR):
        return "it is a generator or a coroutine. Capture a function that it calls"
    if function is None or function.__code__ is not code:
        return "it has no name at the top of its file. Capture the function around it, and try F:partial"
    if code.co_name in ("__init__", "__new__", "__post_init__"):
        return "it makes an object. Move its work into a function"
    return "it is the program itself" if code.co_name == "main" and not is_named else ""


def _extent(value: Any, depth: int = 1) -> int:
    """Roughly how much work an argument may mean."""
    kind = type(value)
    if kind.__name__ == "ndarray" or kind is int:
        return abs(value) if kind is int else int(value.size)
    if kind in (list, tuple):
        return len(value) * max(_extent(value[0], 0), 1) if depth and value else len(value)
    with contextlib.suppress(AttributeError):
        fields = value if kind is dict else object.__getattribute__(value, "__dict__")
        if depth and len(fields) < 100:
            return sum(_extent(field, 0) for field in fields.values())
    return 0
