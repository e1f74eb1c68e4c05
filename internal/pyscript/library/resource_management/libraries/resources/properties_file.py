import os
import re
from typing import Mapping, Match, Optional

from resource_management.core._resource import choose, resource
from resource_management.core.exceptions import Fail
from resource_management.core.resources.system import File
from resource_management.libraries.resources._values import rendered

__all__ = ["PropertiesFile"]

_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f"}
_IN_KEY = r"[^!-~]|[\\=:]|^[#!]"
_IN_VALUE = r"[^ -~]|\\|^ "


@resource
def PropertiesFile(
    name: str,
    *,
    action: str = "create",
    dir: Optional[str] = None,
    properties: Optional[Mapping[str, object]] = None,
    key_value_delimiter: str = "=",
    owner: Optional[str] = None,
    group: Optional[str] = None,
    mode: Optional[int] = None,
    encoding: str = "UTF-8",
) -> None:
    """Writes a file from which Java's Properties reads exactly the given keys and values."""
    choose("PropertiesFile", action, "create")
    if properties is None:
        raise Fail(f"PropertiesFile[{name}] needs the argument properties")
    content = "".join(
        f"{re.sub(_IN_KEY, _escape, key)}{key_value_delimiter}{re.sub(_IN_VALUE, _escape, value)}\n"
        for key, value in rendered(name, properties)
    )
    File(os.path.join(dir or "", name), content=content, owner=owner, group=group, mode=mode, encoding=encoding)


def _escape(match: Match[str]) -> str:
    character = match.group()
    if " " <= character <= "~":
        return "\\" + character
    return _ESCAPES.get(character) or re.sub("....", r"\\u\g<0>", character.encode("utf-16-be").hex())
