"""Runs a command that may leave a daemon behind."""

import contextlib
import os
import pwd
import select
import signal
import subprocess
import time
from typing import Callable, Dict, Iterator, List, Optional, Sequence

_DRAIN_READS = 16  # of 64 KiB: as much as the largest pipe holds


def start(
    argv: List[str], env: Dict[str, str], cwd: Optional[str], user: Optional[pwd.struct_passwd], outputs: Sequence[int]
) -> "subprocess.Popen[bytes]":
    """Starts the command in a session of its own, so that a signal to the script's group spares its daemons."""

    def become() -> None:
        if user:
            os.setgroups(groups)
            os.setgid(user.pw_gid)
            os.setuid(user.pw_uid)

    groups = os.getgrouplist(user.pw_name, user.pw_gid) if user else []
    return subprocess.Popen(
        argv,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=outputs[0],
        stderr=outputs[-1],
        start_new_session=True,
        preexec_fn=become if user else None,
    )


def run(
    argv: List[str],
    env: Dict[str, str],
    cwd: Optional[str],
    user: Optional[pwd.struct_passwd],
    timeout: Optional[float],
    sinks: Sequence[Callable[[bytes], None]],
) -> Optional[int]:
    """Gives the exit status, or None after a timeout. One sink takes both outputs, and two take one each."""
    pipes = [os.pipe() for _ in sinks]
    readers = {reader: sink for (reader, _), sink in zip(pipes, sinks)}
    try:
        try:
            if user:
                for _, writer in pipes:
                    os.fchown(writer, user.pw_uid, user.pw_gid)  # or it could not open /dev/stdout
            process = start(argv, env, cwd, user, [writer for _, writer in pipes])
        finally:
            for _, writer in pipes:
                os.close(writer)
        with _killed_unless_finished(process):
            finished = _follow(process, readers, timeout)
            if not finished:
                _kill(process)
        for _ in range(_DRAIN_READS):
            _read(readers, 0)
        for reader in readers:
            # A daemon holds the other end. With no reader it would die of SIGPIPE, so one stays as long as it does.
            _detach(["cat"], reader)
        return process.returncode if finished else None
    finally:
        for reader, _ in pipes:
            os.close(reader)


def _follow(
    process: "subprocess.Popen[bytes]", readers: Dict[int, Callable[[bytes], None]], timeout: Optional[float]
) -> bool:
    """Waits for the command itself, and not for the end of its output."""
    deadline = time.monotonic() + timeout if timeout else float("inf")
    while process.poll() is None:
        if time.monotonic() > deadline:
            return False
        if readers:
            _read(readers, 0.05)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
    return True


def _read(readers: Dict[int, Callable[[bytes], None]], wait: float) -> None:
    for reader in select.select(list(readers), [], [], wait)[0]:
        data = os.read(reader, 1 << 16)
        if data:
            readers[reader](data)
        else:
            del readers[reader]


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def _killed_unless_finished(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """Kills the command if the script dies first, even of SIGKILL: a watcher then sees its input end."""
    reader, writer = os.pipe()
    watcher = _detach(["/bin/bash", "-c", f"read -r || kill -KILL -- -{process.pid}"], reader)
    try:
        yield
        os.write(writer, b"\n")
    finally:
        os.close(reader)
        os.close(writer)
        watcher.wait()


def _detach(argv: List[str], stdin: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        argv,
        env={"PATH": os.defpath},
        cwd="/",
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
