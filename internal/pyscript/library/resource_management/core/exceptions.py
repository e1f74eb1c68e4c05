from typing import Optional

__all__ = ["ClientComponentHasNoStatus", "ComponentIsNotRunning", "ExecuteTimeoutException", "ExecutionFailed", "Fail"]


class Fail(Exception):
    """A failure whose message is meant for the operator."""


class ComponentIsNotRunning(Fail):
    def __str__(self) -> str:
        return super().__str__() or "The component is not running"


class ClientComponentHasNoStatus(Fail):
    def __str__(self) -> str:
        return super().__str__() or "A client has no status"


class ExecuteTimeoutException(Fail):
    """A command ran past its timeout, and was killed."""


class ExecutionFailed(Fail):
    """A command ended with an unexpected status."""

    def __init__(self, exception_message: str, code: int, out: str, err: Optional[str] = None) -> None:
        super().__init__(exception_message)
        self.exception_message = exception_message
        self.code, self.out, self.err = code, out, err
        self.summary = exception_message


def lacks(name: str) -> str:
    return f"Howdah's resource_management has no {name}"
