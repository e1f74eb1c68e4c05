"""Looks up users and groups. Without root, a script can name only its own."""

import grp
import os
import pwd
from typing import Optional

from resource_management.core.exceptions import Fail


def is_root() -> bool:
    return os.geteuid() == 0


def need_root(to: str) -> None:
    if not is_root():
        try:
            name = pwd.getpwuid(os.geteuid()).pw_name
        except KeyError:
            name = f"uid {os.geteuid()}"
        raise Fail(f"Root is needed to {to}, and the agent runs as {name}")


def find_user(name: str) -> Optional[pwd.struct_passwd]:
    try:
        return pwd.getpwnam(str(name))
    except KeyError:
        return None


def find_group(name: str) -> Optional[grp.struct_group]:
    try:
        return grp.getgrnam(str(name))
    except KeyError:
        return None


def is_own_user(name: str) -> bool:
    found = find_user(name)
    return found is not None and found.pw_uid == os.geteuid()


def is_own_group(name: str) -> bool:
    """The user's own name counts too: packs assume that a user has a group of the same name."""
    found = find_group(name)
    return is_own_user(name) or (found is not None and found.gr_gid in (os.getegid(), *os.getgroups()))


def user(name: str, to: str) -> pwd.struct_passwd:
    if not is_own_user(name):
        need_root(f"{to} the user {name}")
    found = find_user(name)
    if found is None:
        raise Fail(f"The user {name} does not exist")
    return found


def uid(name: Optional[str]) -> int:
    """Gives the id for chown, where -1 changes nothing."""
    return user(name, "give files to").pw_uid if name else -1


def gid(name: Optional[str]) -> int:
    if not name:
        return -1
    found = find_group(name)
    if not is_root():
        if not is_own_group(name):
            need_root(f"give files to the group {name}")
        return found.gr_gid if found and found.gr_gid in os.getgroups() else os.getegid()
    if found is None:
        raise Fail(f"The group {name} does not exist")
    return found.gr_gid
