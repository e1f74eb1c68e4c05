from typing import Iterator, Mapping, Tuple

from resource_management.core.exceptions import Fail
from resource_management.core.source import InlineTemplate


def rendered(file: str, properties: Mapping[str, object]) -> Iterator[Tuple[str, str]]:
    """Gives the properties by name. As in Ambari, a value is itself a template, such as {{log_dir}}/gc.log."""
    for key, value in sorted(properties.items(), key=lambda item: str(item[0])):
        text = str(value)
        if "{{" in text or "{%" in text:
            try:
                text = InlineTemplate(text).get_content()
            except Fail as error:
                raise Fail(f"{file}: the value of {key}: {error}") from None
        yield str(key), text
