"""Ctrl-C, SIGTERM and a dropped terminal, which must stop the wheels or the training in good order."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """Call `action` on any of those signals. Only the main thread gets signals, so elsewhere this is idle."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {number: signal.signal(number, lambda *_: action()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def interruptible() -> Iterator[None]:
    """The first signal raises KeyboardInterrupt. Later ones may not break into the clearing up."""
    raised = False

    def interrupt() -> None:
        nonlocal raised
        if not raised:
            raised = True
            raise KeyboardInterrupt

    with on_interrupt(interrupt):
        try:
            yield
        except SystemError as error:
            # This is what Numba makes of an interrupt that lands inside one of its calls.
            raise KeyboardInterrupt if raised else error from None


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off an interrupt until the end of the block."""
    interrupted = threading.Event()
    with on_interrupt(interrupted.set):
        yield
    if interrupted.is_set():
        raise KeyboardInterrupt


@contextmanager
def noting_interrupts() -> Iterator[threading.Event]:
    """The first signal only sets the event, so that the work in hand is kept. A second ends the block at once."""
    interrupted = threading.Event()

    def note() -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    with on_interrupt(note), suppress(KeyboardInterrupt):
        yield interrupted
