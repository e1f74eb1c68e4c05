from types import ModuleType, SimpleNamespace
from typing import Any, Dict, Optional, Union

from resource_management.core.exceptions import Fail


class Environment:
    """The `env` that a command's method is given. It holds the variables of templates and of format()."""

    _current: Optional["Environment"] = None

    def __init__(self, basedir: str, tmp_dir: Optional[str] = None) -> None:
        self.config = SimpleNamespace(basedir=basedir, params={})
        self.tmp_dir = tmp_dir
        self._outer: Optional[Environment] = None

    def __enter__(self) -> "Environment":
        self._outer, Environment._current = Environment._current, self
        return self

    def __exit__(self, *_: object) -> None:
        Environment._current = self._outer

    @staticmethod
    def has_instance() -> bool:
        return Environment._current is not None

    @staticmethod
    def get_instance() -> "Environment":
        if Environment._current is None:
            raise Fail("Templates and files can be used only while Script.execute() runs a command")
        return Environment._current

    def set_params(self, arg: Union[Dict[str, Any], ModuleType]) -> None:
        """Adds the variables of a dictionary or a module, but not its functions, classes and modules."""
        variables = arg if isinstance(arg, dict) else {name: getattr(arg, name) for name in dir(arg)}
        for name, value in variables.items():
            if not name.startswith("__") and not callable(value) and not isinstance(value, ModuleType):
                self.config.params[name] = value
