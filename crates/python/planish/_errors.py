"""The command line's exit codes as exceptions, each with its message."""


class PlanishError(Exception):
    """Any job that was not done."""


class InputError(PlanishError, ValueError):
    """A fault in the input. The message gives the place and a remedy."""


class UsageError(PlanishError, ValueError):
    """A keyword argument that is unknown, has a wrong value, or conflicts with another."""


class InternalError(PlanishError, RuntimeError):
    """A fault of Planish's own."""


class PlanishWarning(UserWarning):
    """What the command line would warn of."""


def from_exit_code(code: int, message: str) -> PlanishError:
    kinds: dict[int, type[PlanishError]] = {1: InputError, 2: UsageError}
    return kinds.get(code, InternalError)(message.strip() or f"planish ended with code {code}")
