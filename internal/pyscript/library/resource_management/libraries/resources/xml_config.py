import os
import re
from typing import Mapping, Optional

from resource_management.core._resource import choose, resource
from resource_management.core.exceptions import Fail
from resource_management.core.resources.system import File
from resource_management.libraries.functions.is_empty import is_empty
from resource_management.libraries.resources._values import rendered

__all__ = ["XmlConfig"]

_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord("\r"): "&#13;"}


@resource
def XmlConfig(
    name: str,
    *,
    action: str = "create",
    conf_dir: str = "",
    configurations: Optional[Mapping[str, object]] = None,
    configuration_attributes: Optional[Mapping[str, Mapping[str, object]]] = None,
    owner: Optional[str] = None,
    group: Optional[str] = None,
    mode: Optional[int] = None,
    encoding: str = "UTF-8",
) -> None:
    """Writes a file in Hadoop's format. The attributes are like {"final": {"a.property": "true"}}."""
    choose("XmlConfig", action, "create")
    if configurations is None:
        raise Fail(f"XmlConfig[{name}] needs the argument configurations")
    # A type without attributes is left out of the command.
    attributes = {} if is_empty(configuration_attributes) else configuration_attributes or {}
    lines = [f'<?xml version="1.0" encoding="{encoding}"?>', "<configuration>"]
    for key, value in rendered(name, configurations):
        elements = [("name", key), ("value", value.strip())]
        # With get(), "true" stays text.
        elements += [(tag, str(of.get(key))) for tag, of in sorted(attributes.items()) if tag and key in of]
        lines.append("  <property>")
        for tag, text in elements:
            if re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", text) or not re.fullmatch(r"[A-Za-z_][\w.-]*", tag):
                raise Fail(f"{name}: the {tag} of {key} cannot be written in XML")
            lines.append(f"    <{tag}>{text.translate(_ESCAPES)}</{tag}>")
        lines.append("  </property>")
    content = "\n".join([*lines, "</configuration>\n"]).encode(encoding, "xmlcharrefreplace")
    File(os.path.join(conf_dir, name), content=content, owner=owner, group=group, mode=mode)
