from typing import List, Optional, Sequence, Union

from resource_management.core import _identity
from resource_management.core._resource import choose, resource
from resource_management.core.shell import checked_call

__all__ = ["Group", "User"]

_ADMIN_PATH = ("/usr/sbin", "/sbin")


@resource
def User(
    name: str,
    *,
    action: str = "create",
    uid: Union[int, str, None] = None,
    gid: Union[int, str, None] = None,
    groups: Union[str, Sequence[str], None] = None,
    home: Optional[str] = None,
    shell: Optional[str] = None,
    comment: Optional[str] = None,
    system: bool = False,
    fetch_nonlocal_groups: bool = True,
) -> None:
    """Creates a user, or changes what differs. Groups are only added, so fetch_nonlocal_groups makes no difference."""
    found = _identity.find_user(name)
    if choose("User", action, "create", "remove") == "remove":
        if found:
            _administer(f"remove the user {name}", "userdel", [], name)
        return
    if not _identity.is_root() and _identity.is_own_user(name):
        return
    wanted = {"-u": uid, "-g": gid, "-d": home, "-s": shell, "-c": comment}
    joined = [groups] if isinstance(groups, str) else list(groups or [])
    if found:
        now = {"-u": found.pw_uid, "-g": found.pw_gid, "-d": found.pw_dir, "-s": found.pw_shell, "-c": found.pw_gecos}
        wanted["-g"] = _group_id(gid)
        wanted = {flag: value for flag, value in wanted.items() if str(value) != str(now[flag])}
        joined = [group for group in joined if not _is_member(name, group)]
    elif gid is None and _identity.find_group(name):
        wanted["-g"] = name  # useradd would fail to create it again
    flags = [word for flag, value in wanted.items() if value is not None for word in (flag, str(value))]
    if joined:
        flags += ["-G", ",".join(joined)]
    if not found:
        _administer(f"create the user {name}", "useradd", ["-m", *flags, *(["--system"] if system else [])], name)
    elif flags:
        _administer(f"change the user {name}", "usermod", [*flags, *(["-a"] if joined else [])], name)
    else:
        _identity.need_root(f"manage the user {name}")


@resource
def Group(name: str, *, action: str = "create", gid: Union[int, str, None] = None) -> None:
    found = _identity.find_group(name)
    if choose("Group", action, "create", "remove") == "remove":
        if found:
            _administer(f"remove the group {name}", "groupdel", [], name)
        return
    if not _identity.is_root() and _identity.is_own_group(name):
        return
    flags = [] if gid is None else ["-g", str(gid)]
    if not found:
        _administer(f"create the group {name}", "groupadd", flags, name)
    elif flags and str(gid) != str(found.gr_gid):
        _administer(f"change the group {name}", "groupmod", flags, name)
    else:
        _identity.need_root(f"manage the group {name}")


def _is_member(user: str, group: str) -> bool:
    found = _identity.find_group(group)
    return found is not None and user in found.gr_mem


def _group_id(group: Union[int, str, None]) -> Union[int, str, None]:
    found = _identity.find_group(group) if isinstance(group, str) else None
    return found.gr_gid if found else group


def _administer(to: str, program: str, flags: List[str], name: str) -> None:
    _identity.need_root(to)
    checked_call([program, *flags, "--", name], path=_ADMIN_PATH)
