import signal

import pytest

from robot_ql.signals import interruptible


def as_numba_does(interrupted):
    with interruptible():
        try:
            if interrupted:
                signal.raise_signal(signal.SIGTERM)
        finally:
            raise SystemError("returned a result with an exception set")


@pytest.mark.parametrize(("interrupted", "error"), [(True, KeyboardInterrupt), (False, SystemError)])
def test_an_interrupt_inside_a_kernel_is_still_an_interrupt(interrupted, error):
    with pytest.raises(error):
        as_numba_does(interrupted)
