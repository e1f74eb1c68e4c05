"""What all resources share. A resource is a function that acts at once."""

import functools
import time
from typing import Any, Callable, Optional, Union

from resource_management.core import shell
from resource_management.core.exceptions import Fail, lacks
from resource_management.core.logger import Logger

_Condition = Union[str, bool, Callable[[], object], None]


def resource(act: Callable[..., None]) -> Callable[..., None]:
    """Adds the arguments of `guarded`, takes a list as several names, and refuses unknown arguments."""
    kind, code = act.__name__, act.__code__
    known = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

    @functools.wraps(act)
    def guarded(
        name: Any,
        *,
        not_if: _Condition = None,
        only_if: _Condition = None,
        ignore_failures: bool = False,
        initial_wait: Optional[float] = None,
        **arguments: Any,
    ) -> None:
        for argument in arguments:
            if argument not in known:
                raise Fail(lacks(f"argument {argument} of {kind}"))
        for each in name if isinstance(name, list) else [name]:
            # Only the name is logged: contents, properties and environments hold passwords.
            words = each if isinstance(each, tuple) else (each,)
            shown = f"{kind}[{' '.join(Logger.filter_text(str(word)) for word in words)}]"
            time.sleep(float(initial_wait or 0))
            if not_if is not None and _holds(not_if):
                Logger.info(f"Skipping {shown} because of not_if")
            elif only_if is not None and not _holds(only_if):
                Logger.info(f"Skipping {shown} because of only_if")
            else:
                Logger.info(shown)
                _attempt(shown, functools.partial(act, each, **arguments), ignore_failures)

    return guarded


def choose(kind: str, action: Any, *offered: str) -> str:
    """Gives the one action asked for, which may come in a list."""
    if isinstance(action, (list, tuple)) and len(action) == 1:
        action = action[0]
    if action not in offered:
        raise Fail(lacks(f"action {action} of {kind}"))
    return str(action)


def _attempt(shown: str, act: Callable[[], None], ignore_failures: bool) -> None:
    try:
        act()
    except (Fail, OSError) as error:
        # What the library lacks is not a failure that the script's author chose to ignore.
        if ignore_failures and not str(error).startswith(lacks("")):
            Logger.info(f"Ignoring the failure of {shown}: {error}")
        elif isinstance(error, OSError):
            raise Fail(f"{shown} failed: {error}") from None
        else:
            raise


def _holds(condition: _Condition) -> bool:
    if isinstance(condition, (str, tuple, list)):
        return bool(shell.call(condition)[0] == 0)
    return bool(condition() if callable(condition) else condition)
