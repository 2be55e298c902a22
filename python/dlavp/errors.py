"""Each exception stands for an exit status of the program, and carries its message."""

import signal


class Error(Exception):
    """The program failed. This class itself means a fault of dlavp's own."""


class InputError(Error, ValueError):
    """A scenario, a model or the data is wrong."""


class SimulationFault(Error):
    """The simulated system went wrong: illegal programming, a bus error or a deadlock."""


class RunWarning(UserWarning):
    """The program printed a warning."""


def error_for(status: int, message: str) -> BaseException:
    if status == -signal.SIGINT:
        return KeyboardInterrupt()
    kind = {2: InputError, 3: SimulationFault}.get(status, Error)
    ending = f"signal {-status}" if status < 0 else f"status {status}"
    return kind(message.strip() or f"the dlavp program ended with {ending}")
