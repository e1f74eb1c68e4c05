import re
from typing import Optional

from resource_management.core import _identity
from resource_management.core._resource import choose, resource
from resource_management.core.exceptions import ExecutionFailed, Fail, lacks
from resource_management.core.shell import call, checked_call

__all__ = ["Package"]

# It keeps configuration files that the operator changed, and waits for another apt to finish.
_APT = (
    *("apt-get", "-y", "-q", "-o", "DPkg::Lock::Timeout=300"),
    *("-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold"),
)
_APT_ENV = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_MODE": "l"}
_ADMIN_PATH = ("/usr/sbin", "/sbin")


@resource
def Package(
    name: str,
    *,
    action: str = "install",
    logoutput: Optional[bool] = None,
    retry_on_repo_unavailability: bool = False,
    retry_count: int = 4,
    retry_sleep: float = 30,
) -> None:
    action = choose("Package", action, "install", "upgrade", "remove")
    if "${" in name:
        raise Fail(lacks(f"stack versions, which the package {name} needs"))
    # A leading dash would be an option, and to apt a trailing one means "remove".
    if not re.fullmatch(r"[\w/][\w.+*?:=~/()-]*(?<!-)", name):
        raise Fail(f"{name!r} is not the name of a package")
    manager = _manager()
    if action != "upgrade" and not re.search("[*?]", name) and _installed(manager, name) == (action == "install"):
        return
    _identity.need_root(f"{action} the package {name}")

    def run(*command: str, tries: int = 1) -> None:
        checked_call(command, env=_APT_ENV, path=_ADMIN_PATH, logoutput=logoutput, tries=tries, try_sleep=retry_sleep)

    tries = int(retry_count) if retry_on_repo_unavailability else 1
    if manager != "apt-get":
        run(manager, "-y", action if action != "upgrade" or _installed(manager, name) else "install", name, tries=tries)
    elif action == "remove":
        run(*_APT, "remove", name)
    else:
        try:
            run(*_APT, "install", name)
        except ExecutionFailed:
            # The index may be stale or absent. If one source is broken, the others may still do.
            call((*_APT, "update"), env=_APT_ENV, logoutput=logoutput)
            run(*_APT, "install", name, tries=tries)


def _manager() -> str:
    import shutil

    for manager in ("apt-get", "dnf", "yum"):
        if shutil.which(manager):
            return manager
    raise Fail("Packages need apt-get, dnf or yum, and this host has none of them")


def _installed(manager: str, name: str) -> bool:
    if manager == "apt-get":
        return "installed" in call(("dpkg-query", "-W", "-f", "${db:Status-Status}\n", name))[1].splitlines()
    return bool(call(("rpm", "-q", "--whatprovides", name))[0] == 0)
