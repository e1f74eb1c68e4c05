import os
from types import ModuleType
from typing import Iterable, Optional

from resource_management.core._resource import choose, resource
from resource_management.core.resources.system import File
from resource_management.core.source import Template

__all__ = ["TemplateConfig"]


@resource
def TemplateConfig(
    name: str,
    *,
    action: str = "create",
    template_tag: Optional[str] = None,
    extra_imports: Iterable[ModuleType] = (),
    owner: Optional[str] = None,
    group: Optional[str] = None,
    mode: Optional[int] = None,
) -> None:
    """Writes a file from the template that is named after it: NAME.j2, or NAME-TAG.j2."""
    choose("TemplateConfig", action, "create")
    template = os.path.basename(name) + (f"-{template_tag}" if template_tag else "") + ".j2"
    File(name, content=Template(template, extra_imports), owner=owner, group=group, mode=mode)
