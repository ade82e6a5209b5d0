"""Lets Ctrl-C through while a driver is busy."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def interruptible(work: Callable[[], T], cancel: Callable[[], Any]) -> T:
    """Python handles signals only on its main thread, between instructions, so that thread must do the waiting."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    finished = threading.Event()
    results: list[T] = []
    failures: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            failures.append(error)
        finally:
            finished.set()

    try:
        threading.Thread(target=attempt, daemon=True).start()
        while not finished.wait(0.1):  # a signal that another thread took is noticed on waking
            pass
    except KeyboardInterrupt:
        for _ in range(100):  # the query may not have started yet
            cancel()
            if finished.wait(0.1):
                break
        raise
    if failures:
        raise failures.pop()
    return results[0]
