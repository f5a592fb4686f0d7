"""All that the client asks of Dask. Nothing here waits without a limit."""

import asyncio
import contextlib
import json
import logging
import queue
import secrets
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from typing import Any

from pybench.suite.errors import BadInput, Stopped
from pybench.suite.execution.cluster.address import Scheduler
from pybench.suite.execution.cluster.identity import describe_self
from pybench.suite.text import one_line

_ANSWER_SECONDS = 20  # a worker first imports NumPy, perhaps from a network file system
_CLOSING_SECONDS = 2
_GRACE_SECONDS = 1  # for Dask to give up by itself, and say why


class Connection:
    def __init__(self, client: Any, scheduler: Scheduler) -> None:
        self._client, self.scheduler = client, scheduler
        self._topic = f"pybench-{secrets.token_hex(8)}"
        self._events: queue.SimpleQueue[tuple[float, list[str]]] = queue.SimpleQueue()
        self._futures: dict[str, Any] = {}

    def addresses(self, accepting: bool = False) -> set[str]:
        """Those of all workers, or of those that are `accepting` tasks."""
        return set(self._ask_scheduler("ncores_running" if accepting else "ncores"))

    def scheduler_versions(self) -> dict[str, str]:
        """`Client.get_versions` would wait for every worker too, however frozen."""
        return dict(self._ask_scheduler("versions")["packages"])

    def _ask_scheduler(self, question: str) -> Any:
        with self._or_lost():
            patience = max(self.scheduler.wait, _ANSWER_SECONDS)
            return self._client.sync(getattr(self._client.scheduler, question), callback_timeout=patience)

    def describe(self, addresses: Sequence[str]) -> dict[str, dict[str, Any] | str]:
        """What each worker says of itself, or why it cannot. One that is gone is left out."""

        async def ask(address: str) -> dict[str, Any] | str | None:
            question = self._client.run(describe_self, workers=[address], on_error="return")
            try:
                answer = (await asyncio.wait_for(question, _ANSWER_SECONDS)).get(address)
            except TimeoutError:
                return f"it did not answer within {_ANSWER_SECONDS} s"
            if answer is None or isinstance(answer, OSError):
                return None
            if isinstance(answer, BaseException):
                return f"it has no pybench, or another version ({_reason(answer)})"
            return dict(answer)

        async def ask_each() -> list[dict[str, Any] | str | None]:
            """Singly, so that a frozen worker does not silence the others."""
            return await asyncio.gather(*map(ask, addresses))

        with self._or_lost():
            answers = self._client.sync(ask_each)
        return {address: answer for address, answer in zip(addresses, answers, strict=True) if answer}

    def submit(self, order: bytes, addresses: Sequence[str]) -> str:
        """Have one of these workers carry out the order. Returns the key that its events will have."""
        from pybench.suite.execution.cluster.dask_task import run_order

        key = f"pybench-{secrets.token_hex(8)}"
        with self._or_lost(), warnings.catch_warnings(action="ignore"):  # of a large graph
            # Every time: a client that reconnects by itself does not renew its subscriptions.
            self._client.subscribe_topic(self._topic, self._events.put)
            self._futures[key] = self._client.submit(
                run_order, order, key, self._topic, key=key, workers=list(addresses)
            )
        return key

    def release(self, key: str) -> None:
        """Stop the order, if it is still being carried out."""
        self._futures.pop(key).release()

    def ended(self) -> dict[str, str]:
        """The orders that are over, each with Dask's error if it had one. Their events have all arrived."""
        from distributed.scheduler import KilledWorker, NoValidWorkerError, NoWorkerError

        lost_worker = KilledWorker, NoValidWorkerError, NoWorkerError
        errors = {}
        with self._or_lost():
            for key, future in self._futures.items():
                if future.cancelled():  # the client has reconnected, or someone has restarted the cluster
                    raise CancelledError
                if future.done():
                    error = future.exception(self.scheduler.wait) if future.status == "error" else None
                    errors[key] = "" if error is None or isinstance(error, lost_worker) else _reason(error)
        return errors

    def events(self, patience: float) -> Iterator[tuple[str, dict[str, Any]]]:
        """Those that have arrived, or else the first to arrive within `patience` seconds."""
        with contextlib.suppress(queue.Empty):
            while True:
                _, (key, line) = self._events.get(timeout=patience)
                patience = 0
                yield key, json.loads(line)

    @contextlib.contextmanager
    def _or_lost(self) -> Iterator[None]:
        lost = Stopped(f"the connection to the scheduler {self.scheduler.name} was lost")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (OSError, CancelledError) as error:
            raise lost from error
        except Exception as error:
            if self._client.status != "running":  # a closing client fails in many ways
                raise lost from error
            raise


@contextlib.contextmanager
def connect(scheduler: Scheduler, deadline: float) -> Iterator[Connection]:
    """`deadline` is on the monotonic clock. Leaving ends every order."""
    try:
        from distributed import Client
    except ImportError as error:
        raise BadInput(
            f"--scheduler needs Dask ({error}). Install it with: pip install 'pybench-suite[cluster]'"
        ) from error
    with _dask_silenced():
        address = _await_address(scheduler, deadline)
        try:
            with warnings.catch_warnings(action="ignore"):  # of versions, which `Hosts` compares
                client = _open_client(Client, address, max(deadline - time.monotonic(), 1))
        except Exception as error:
            within = f" within {scheduler.wait:g} s" * (time.monotonic() >= deadline)
            raise BadInput(
                f"cannot reach the scheduler {address}{within} ({_reason(error.__cause__ or error)}). "
                "Check the address, that `dask scheduler` is running, and any TLS settings"
            ) from error
        try:
            yield Connection(client, scheduler)
        finally:
            try:
                client.close(timeout=_CLOSING_SECONDS)
            except Exception:
                client.status = "closed"  # or it would try again at exit, for much longer


def _open_client(client_class: Callable[..., Any], address: str, seconds: float) -> Any:
    """Dask's timeout does not cover its handshake: it would wait for ever on a port that only listens."""
    opened: Future[Any] = Future()

    def attempt() -> None:
        try:
            opened.set_result(client_class(address, timeout=seconds, set_as_default=False))
        except Exception as error:
            opened.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    if not wait([opened], seconds + _GRACE_SECONDS).done:
        raise TimeoutError("it does not answer")
    return opened.result()


def _await_address(scheduler: Scheduler, deadline: float) -> str:
    while (address := scheduler.address()) is None:
        if time.monotonic() > deadline:
            raise BadInput(
                f"the scheduler file {scheduler.name} did not appear within {scheduler.wait:g} s. "
                "Check its path, or give an address such as tcp://head-node:8786"
            )
        time.sleep(0.1)
    return address


@contextlib.contextmanager
def _dask_silenced() -> Iterator[None]:
    """Dask logs a traceback for each thing that is reported here in one line."""
    loggers = [
        logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado", "asyncio")
    ]
    levels = {logger: logger.level for logger in loggers}
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _reason(error: BaseException) -> str:
    return one_line(str(error).rpartition(">: ")[2])[:300].rstrip(".") or type(error).__name__
