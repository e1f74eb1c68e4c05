from typing import Any

from resource_management.libraries.script.script import Script

__all__ = ["default"]


def default(name: str, default_value: Any) -> Any:
    """Gives the command's value at a path such as /configurations/zoo.cfg/port, or else the default."""
    value: Any = Script.get_config()
    for key in filter(None, name.split("/")):
        if not isinstance(value, dict) or key not in value:
            return default_value
        value = value[key]
    return value
