import os
import re
import stat
from typing import Any, Callable, Iterator, Mapping, Optional, Sequence, Union

from resource_management.core import _files, _identity, shell
from resource_management.core._resource import choose, resource
from resource_management.core.exceptions import ExecuteTimeoutException, Fail
from resource_management.core.logger import Logger

__all__ = ["Directory", "Execute", "File", "Link"]

# An empty setting easily turns a path into one of these.
_SYSTEM_FOLDERS = """
/ /bin /boot /dev /etc /home /lib /lib64 /media /mnt /opt /proc /root /run /sbin /srv /sys /tmp
/usr /usr/bin /usr/lib /usr/lib64 /usr/local /usr/sbin /var /var/lib /var/log
"""


@resource
def Execute(
    name: shell.Command,
    *,
    action: str = "run",
    command: Optional[shell.Command] = None,
    creates: Optional[str] = None,
    user: Optional[str] = None,
    sudo: bool = False,
    cwd: Optional[str] = None,
    environment: Optional[Mapping[str, object]] = None,
    path: Union[str, Sequence[str], None] = None,
    timeout: Optional[float] = None,
    on_timeout: Optional[shell.Command] = None,
    tries: int = 1,
    try_sleep: float = 0,
    returns: Union[int, Sequence[int]] = 0,
    logoutput: Optional[bool] = None,
    wait_for_finish: bool = True,
) -> None:
    choose("Execute", action, "run")
    if creates and os.path.exists(creates):
        Logger.info(f"Skipping it because {creates} exists")
        return
    try:
        shell.checked_call(
            command or name,
            user=user,
            sudo=sudo,
            cwd=cwd,
            env=environment,
            path=path,
            timeout=timeout,
            tries=tries,
            try_sleep=try_sleep,
            returns=returns,
            logoutput=logoutput,
            quiet=True,
            wait_for_finish=wait_for_finish,
        )
    except ExecuteTimeoutException:
        if not on_timeout:
            raise
        shell.checked_call(on_timeout)


@resource
def File(
    name: str,
    *,
    action: str = "create",
    content: Union[str, bytes, Callable[[], Union[str, bytes]], None] = None,
    owner: Optional[str] = None,
    group: Optional[str] = None,
    mode: Optional[int] = None,
    replace: bool = True,
    encoding: Optional[str] = None,
    cd_access: Optional[str] = None,
) -> None:
    if os.path.exists(name) and not os.path.isfile(name):
        raise Fail(f"{name} exists, and is not a file")
    if choose("File", action, "create", "delete") == "delete":
        if os.path.lexists(name):
            os.unlink(name)
        return
    path = os.path.realpath(name)
    _need_parent(path)
    uid, gid, mode = _identity.uid(owner), _identity.gid(group), _mode(mode)
    exists = os.path.exists(path)
    data = None if exists and (content is None or not replace) else _bytes(content, encoding)
    if data is None or (exists and _has(path, data)):
        _files.set_access(path, mode, uid, gid)
    else:
        _files.write(path, data, mode, uid, gid)
    _let_in(os.path.dirname(path), cd_access)


@resource
def Directory(
    name: str,
    *,
    action: str = "create",
    owner: Optional[str] = None,
    group: Optional[str] = None,
    mode: Optional[int] = None,
    create_parents: bool = False,
    recursive_ownership: bool = False,
    cd_access: Optional[str] = None,
) -> None:
    if not name:
        raise Fail("Directory was given an empty path")
    path = os.path.realpath(name)
    if os.path.exists(path) and not os.path.isdir(path):
        raise Fail(f"{name} exists, and is not a directory")
    if choose("Directory", action, "create", "delete") == "delete":
        _delete_tree(os.path.abspath(name))
        return
    uid, gid, mode = _identity.uid(owner), _identity.gid(group), _mode(mode)
    if recursive_ownership:
        _spare_system(path, "change the owner of everything in")
    if create_parents:
        os.makedirs(os.path.dirname(path), 0o755, exist_ok=True)  # apart, or Python 3.6 would give them the mode
    _need_parent(path)
    os.makedirs(path, 0o755 if mode is None else mode, exist_ok=True)
    _files.set_access(path, mode, uid, gid)
    if recursive_ownership:
        # By descriptor, so that the tree's owner cannot lead root out of it with a link.
        for _, folders, files, parent in os.fwalk(path):
            for entry in folders + files:
                try:
                    os.chown(entry, uid, gid, dir_fd=parent, follow_symlinks=False)
                except FileNotFoundError:
                    continue  # a running service removed it
    _let_in(path, cd_access)


@resource
def Link(name: str, *, action: str = "create", to: Optional[str] = None, hard: bool = False) -> None:
    if choose("Link", action, "create", "delete") == "delete":
        if os.path.lexists(name):
            os.unlink(name)
        return
    if not to:
        raise Fail(f"Link[{name}] needs the argument to")
    if os.path.islink(name):
        if not hard and os.readlink(name) == to:
            return
    elif os.path.exists(name):
        if os.path.exists(to) and os.path.samefile(name, to):
            return
        raise Fail(f"{name} exists, and is not a link")
    draft = f"{name}.{os.urandom(8).hex()}"
    if hard:
        os.link(to, draft)
    else:
        os.symlink(to, draft)
    os.replace(draft, name)


def _bytes(content: Any, encoding: Optional[str]) -> bytes:
    if callable(content):
        content = content()
    if content is None or isinstance(content, bytes):
        return content or b""
    return bytes(content.encode(encoding or "utf-8"))


def _has(path: str, data: bytes) -> bool:
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data


def _mode(mode: object) -> Optional[int]:
    if mode is None or (isinstance(mode, int) and 0 <= mode <= 0o7777):
        return mode
    raise Fail(f"A mode is a number such as 0o644, and not {mode!r}")


def _need_parent(path: str) -> None:
    if not os.path.isdir(os.path.dirname(path)):
        raise Fail(f"Cannot create {path}: its parent directory does not exist")


def _spare_system(path: str, verb: str) -> None:
    if path in _SYSTEM_FOLDERS.split():
        raise Fail(f"Refusing to {verb} {path}, which belongs to the system")


def _delete_tree(path: str) -> None:
    import shutil

    _spare_system(path, "delete")
    if os.path.islink(path):
        os.unlink(path)
    elif os.path.exists(path):
        _spare_system(os.path.realpath(path), "delete")
        shutil.rmtree(path)


def _let_in(path: str, who: Optional[str]) -> None:
    """Does `chmod <who>+rx` on a directory and on all above it."""
    if not who:
        return
    if not re.fullmatch("[ugoa]+", who):
        raise Fail(f"cd_access is made of the letters u, g, o and a, and not {who!r}")
    bits = sum(bit for letter, bit in zip("ugo", (0o500, 0o050, 0o005)) if letter in who or "a" in who)
    for folder in _upwards(path):
        now = os.stat(folder)
        # Without root, the one user that services run as is already let in.
        if now.st_mode & bits != bits and os.geteuid() in (0, now.st_uid):
            os.chmod(folder, stat.S_IMODE(now.st_mode) | bits)


def _upwards(path: str) -> Iterator[str]:
    while path != os.sep:
        yield path
        path = os.path.dirname(path)
