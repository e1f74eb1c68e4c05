from typing import Any, Dict, Mapping, Tuple

from resource_management.core.exceptions import Fail

__all__ = ["ConfigDictionary", "UnknownConfiguration"]


class ConfigDictionary(Dict[str, Any]):
    """The command. As in Ambari, only [] turns "true" and "false" into booleans: get() and items() give text."""

    def __init__(self, dictionary: Mapping[str, Any], path: str = "") -> None:
        super().__init__(
            (key, ConfigDictionary(value, f"{path}{key}/") if isinstance(value, dict) else value)
            for key, value in dictionary.items()
        )
        self._path = path

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            return UnknownConfiguration(f"{self._path}{key}")
        value = super().__getitem__(key)
        return value == "true" if value in ("true", "false") else value

    def __setitem__(self, key: str, value: Any) -> None:
        raise Fail(f"The configuration cannot be changed: copy it with dict() before setting {key}")

    def __reduce__(self) -> Tuple[Any, ...]:
        """Lets copy.deepcopy work without __setitem__."""
        return ConfigDictionary, (dict(self.items()), self._path)


class UnknownConfiguration:
    """Stands for a missing key. params.py reads every key for every command, so only a use of one fails."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __getitem__(self, key: object) -> "UnknownConfiguration":
        return UnknownConfiguration(f"{self.name}/{key}")

    def __repr__(self) -> str:
        return f"UnknownConfiguration({self.name!r})"

    def _fail(self, *_: object) -> Any:
        raise Fail(f"Configuration parameter '{self.name}' was not found")

    __getattr__ = __str__ = __format__ = __fspath__ = __bool__ = __int__ = __float__ = __index__ = _fail
    __len__ = __iter__ = __contains__ = __hash__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _fail
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __floordiv__ = __mod__ = _fail
