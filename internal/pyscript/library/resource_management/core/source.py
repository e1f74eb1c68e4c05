"""Where the content of a File comes from."""

import os
from types import ModuleType
from typing import Any, Dict, Iterable, Union

from resource_management.core.environment import Environment
from resource_management.core.exceptions import Fail


class Source:
    def __init__(self, name: str) -> None:
        self.env = Environment.get_instance()
        self.name = name

    def get_content(self) -> Union[str, bytes]:
        raise NotImplementedError

    def __call__(self) -> Union[str, bytes]:
        return self.get_content()

    def _read(self, folder: str) -> bytes:
        path = os.path.join(self.env.config.basedir, folder, self.name)
        try:
            with open(path, "rb") as file:
                return file.read()
        except OSError as error:
            raise Fail(f"{type(self).__name__} cannot read {path}: {error.strerror}") from None


class StaticFile(Source):
    """A file in the package's files/, or at an absolute path."""

    def get_content(self) -> bytes:
        return self._read("files")


class Template(Source):
    """A Jinja2 template in the package's templates/, or at an absolute path."""

    def __init__(self, name: str, extra_imports: Iterable[ModuleType] = (), **variables: Any) -> None:
        super().__init__(name)
        self.context: Dict[str, Any] = {**self.env.config.params, **variables}
        self.context.update(env=self.env, repr=repr, str=str, bool=bool, unicode=str)
        self.context.update({module.__name__: module for module in extra_imports})

    def get_content(self) -> str:
        jinja2 = _jinja2()
        loader = jinja2.FunctionLoader(lambda name: Source._read(Template(name), "templates").decode("utf-8-sig"))
        engine = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
        return self._render(f"The template {self.name}", lambda: engine.get_template(self.name))

    def _render(self, what: str, load: Any) -> str:
        jinja2 = _jinja2()
        try:
            return str(load().render(self.context))
        except jinja2.TemplateSyntaxError as error:
            # Not chained: Jinja2's own error quotes the line, which can hold a password.
            raise Fail(f"{what} is not valid at line {error.lineno}: {error.message}") from None
        except jinja2.TemplateError as error:
            raise Fail(f"{what} cannot be rendered: {error}") from None


class InlineTemplate(Template):
    """A template given as text. As in Ambari, and unlike in Template, an unknown variable is empty."""

    def get_content(self) -> str:
        text = str(self.name)
        return self._render("An inline template", lambda: _jinja2().Environment().from_string(text))


def _jinja2() -> Any:
    # Imported late: it is slow to load, and a script without templates runs without it.
    try:
        import jinja2
    except ImportError:
        raise Fail("Templates need Jinja2: install the package python3-jinja2 on this host") from None
    return jinja2
