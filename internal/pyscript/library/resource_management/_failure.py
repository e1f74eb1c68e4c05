"""Ends a failed script's output with one line that an operator can read."""

import os
import re
import sys
from types import TracebackType
from typing import Optional, Type

from resource_management import _absent
from resource_management.core.exceptions import ExecutionFailed, Fail, lacks
from resource_management.core.logger import Logger

_LONGEST_CAUSE = 1000
_CLASSES = ("Script", "Logger", "Environment", "Template", "InlineTemplate", "StaticFile")


def excepthook(_kind: Type[BaseException], error: BaseException, _trace: Optional[TracebackType]) -> None:
    report(error)


def report(error: BaseException) -> None:
    import traceback

    sys.stdout.flush()
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    # Secrets are hidden first: a shortened one would no longer be recognised.
    line = " ".join(Logger.filter_text(_cause(error)).split())
    if len(line) > _LONGEST_CAUSE:
        line = line[: _LONGEST_CAUSE // 2] + " ... " + line[-_LONGEST_CAUSE // 2 :]
    sys.stderr.write(Logger.filter_text(trace) + line + "\n")
    sys.stderr.flush()


def _cause(error: BaseException) -> str:
    if isinstance(error, ExecutionFailed):
        return error.summary
    if isinstance(error, Fail):
        return str(error) or type(error).__name__
    if isinstance(error, SystemExit):
        return f"The script exited with status {error.code}" if isinstance(error.code, int) else str(error.code)
    missing = _missing(error)
    if missing:
        return lacks(missing)
    if isinstance(error, SyntaxError):
        return f"{os.path.basename(error.filename or '')}:{error.lineno}: not valid Python 3: {error.msg}"
    return f"{_place(error)}{type(error).__name__}: {error}"


def _missing(error: BaseException) -> Optional[str]:
    """Names the part of Ambari's library whose absence caused the error, if that is what did."""
    quoted = re.findall(r"'([\w.]+)'", str(error))
    if not quoted:
        return None
    first, last = str(quoted[0]), str(quoted[-1])
    if isinstance(error, ImportError):
        if re.match(r"(from )?(resource_management|ambari_)", error.name or _failed_line(error)):
            return first
    elif isinstance(error, NameError):
        if first in _absent.NAMES.split():
            return first
    elif isinstance(error, AttributeError):
        if first.startswith("resource_management") or first in _CLASSES:
            return f"{first}.{last}"
        if last in _absent.SCRIPT_MEMBERS.split():
            return f"Script.{last}"
    return None


def _failed_line(error: BaseException) -> str:
    """Python 3.6 does not say from which module a name could not be imported."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    return (frames[-1].line or "") if frames else ""


def _place(error: BaseException) -> str:
    """Gives the innermost line of the pack's own code."""
    place, own = "", os.path.dirname(os.path.abspath(sys.argv[0])) + os.sep
    trace = error.__traceback__
    while trace:
        path = os.path.abspath(trace.tb_frame.f_code.co_filename)
        if path.startswith(own):
            place = f"{path[len(own) :]}:{trace.tb_lineno}: "
        trace = trace.tb_next
    return place
