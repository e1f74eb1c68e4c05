"""Writes files so that no reader sees part of one, or sees it before it has its owner and mode."""

import os
import stat
from typing import Optional


def write(path: str, content: bytes, mode: Optional[int] = None, uid: int = -1, gid: int = -1) -> None:
    """Replaces the file. What is not given of its mode and owner is kept."""
    if os.path.exists(path):
        old = os.stat(path)
        mode = stat.S_IMODE(old.st_mode) if mode is None else mode
        if os.geteuid() == 0:
            uid = old.st_uid if uid < 0 else uid
        if os.geteuid() == 0 or old.st_gid in os.getgroups():
            gid = old.st_gid if gid < 0 else gid
    draft = os.path.join(os.path.dirname(path), f".howdah-{os.urandom(8).hex()}")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchown(descriptor, uid, gid)
            os.fchmod(descriptor, 0o644 if mode is None else mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def set_access(path: str, mode: Optional[int], uid: int, gid: int) -> None:
    """Changes only what differs, so that what is already right needs no permission."""
    now = os.stat(path)
    if uid not in (-1, now.st_uid) or gid not in (-1, now.st_gid):
        os.chown(path, uid, gid)
    if mode is not None and mode != stat.S_IMODE(os.stat(path).st_mode):
        os.chmod(path, mode)
