import string
import sys
from typing import Any, Mapping, Optional, Sequence, Union

from resource_management.core.environment import Environment
from resource_management.core.exceptions import Fail
from resource_management.core.logger import Logger
from resource_management.core.shell import quote_bash_args

__all__ = ["format"]

_HIDDEN = "[PROTECTED]"
# A shorter secret is hidden only within the text that it was formatted into, or logs would be riddled.
_SHORTEST_HIDDEN_ALONE = 4


def format(format_string: str, *args: Any, **kwargs: Any) -> str:
    """Is str.format over the arguments, the caller's local variables and env.set_params, in that order.

    {x!e} is quoted for the shell, {x!h} is hidden in the log, and {x!p} is both.
    """
    params = Environment.get_instance().config.params if Environment.has_instance() else {}
    variables = {**params, **sys._getframe(1).f_locals, **kwargs}
    text = _Formatter(hide=False).vformat(str(format_string), args, variables)
    shown = _Formatter(hide=True).vformat(str(format_string), args, variables)
    if text and shown != text:
        Logger.sensitive_strings[text] = shown
    return text


class _Formatter(string.Formatter):
    def __init__(self, hide: bool) -> None:
        self._hide = hide

    def get_value(self, key: Union[int, str], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if isinstance(key, str) and key not in kwargs:
            raise _UnknownVariable(f"format() finds no variable {key}, in the caller or in env.set_params")
        return super().get_value(key, args, kwargs)

    def convert_field(self, value: Any, conversion: Optional[str]) -> Any:
        if conversion in ("h", "p") and self._hide:
            secret = str(value)
            if len(secret) >= _SHORTEST_HIDDEN_ALONE:
                # The last is how it looks inside a longer quoted word.
                for form in (secret, quote_bash_args(secret), secret.replace("'", "'\"'\"'")):
                    Logger.sensitive_strings[form] = _HIDDEN
            return _HIDDEN
        if conversion in ("e", "p"):
            return quote_bash_args(value)
        return value if conversion == "h" else super().convert_field(value, conversion)


class _UnknownVariable(Fail, KeyError):
    """Is the KeyError that scripts expect, with a message fit for an operator."""

    def __str__(self) -> str:
        return str(self.args[0])
