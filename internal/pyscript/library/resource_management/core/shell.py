"""Runs commands with bash. A string is a shell command, and a tuple or a list is its words."""

import os
import pwd
import shlex
import time
from typing import Any, Dict, List, Mapping, Optional, Sequence, Tuple, Union

from resource_management.core import _identity
from resource_management.core.exceptions import ExecuteTimeoutException, ExecutionFailed, Fail, lacks
from resource_management.core.logger import Logger

__all__ = ["as_sudo", "as_user", "call", "checked_call", "quote_bash_args"]

Command = Union[str, Sequence[str]]

_PIPE, _STDOUT = -1, -2  # as in subprocess, which is slow to import
_KEPT_OUTPUT = 16 << 20
_QUOTED_LINES = 100


def quote_bash_args(command: object) -> str:
    return shlex.quote(str(command))


def as_sudo(command: Command, env: Optional[Mapping[str, str]] = None) -> str:
    """Gives the command as it is, since the script already has all the rights that the agent has."""
    settings = [f"{name}={value}" for name, value in (env or {}).items()]
    return f"{_text(['env', *settings])} {_text(command)}" if settings else _text(command)


def as_user(command: Command, user: str, env: Optional[Mapping[str, str]] = None) -> str:
    exports = "".join(f"export {name}={quote_bash_args(value)}; " for name, value in (env or {}).items())
    if _identity.is_own_user(user):
        return _text(["/bin/bash", "-c", exports + _text(command)])
    _identity.need_root(f"run a command as the user {user}")
    return _text(["su", "-l", "-s", "/bin/bash", "-c", exports + _text(command), "--", user])


def call(command: Command, **options: Any) -> Tuple[Any, ...]:
    """Is checked_call, but gives any status instead of failing."""
    try:
        return checked_call(command, **options)
    except ExecutionFailed as error:
        return (error.code, error.out) if error.err is None else (error.code, error.out, error.err)


def checked_call(
    command: Command,
    *,
    user: Optional[str] = None,
    sudo: bool = False,
    cwd: Optional[str] = None,
    env: Optional[Mapping[str, object]] = None,
    path: Union[str, Sequence[str], None] = None,
    timeout: Optional[float] = None,
    tries: int = 1,
    try_sleep: float = 0,
    returns: Union[int, Sequence[int]] = 0,
    logoutput: Optional[bool] = None,
    quiet: Optional[bool] = None,
    wait_for_finish: bool = True,
    stderr: int = _STDOUT,
    **unknown: object,
) -> Tuple[Any, ...]:
    """Gives (status, output), or (status, output, errors) with stderr=subprocess.PIPE."""
    for name in unknown:
        raise Fail(lacks(f"argument {name} of checked_call"))
    if stderr not in (_PIPE, _STDOUT):
        raise Fail(lacks("stderr other than subprocess.PIPE and subprocess.STDOUT"))
    job = _Job(_text(command), None if sudo else user, cwd, env or {}, path)
    if not quiet:
        Logger.debug(f"Running {job.shown}")
    if not wait_for_finish:
        job.start()
        return 0, ""
    accepted = [returns] if isinstance(returns, int) else returns
    for _ in range(int(tries) - 1):
        try:
            return job.run(accepted, timeout, bool(logoutput), stderr == _PIPE)
        except (ExecutionFailed, ExecuteTimeoutException) as error:
            Logger.info(f"Trying again in {try_sleep} s. {error}")
            time.sleep(float(try_sleep))
    return job.run(accepted, timeout, bool(logoutput), stderr == _PIPE)


def _text(command: Command) -> str:
    return command if isinstance(command, str) else " ".join(quote_bash_args(word) for word in command)


class _Output:
    """Collects a command's output, and logs whole lines so that a secret is never split."""

    def __init__(self, log: bool) -> None:
        self._log = log
        self._kept = bytearray()
        self._unlogged = b""

    def add(self, data: bytes) -> None:
        self._kept += data
        del self._kept[:-_KEPT_OUTPUT]
        if self._log:
            lines, newline, self._unlogged = (self._unlogged + data)[-_KEPT_OUTPUT:].rpartition(b"\n")
            if newline:
                Logger.info(lines.decode(errors="replace"))

    def finish(self) -> str:
        if self._unlogged:
            Logger.info(self._unlogged.decode(errors="replace"))
        return self._kept.decode(errors="replace").strip("\n")


class _Job:
    def __init__(
        self,
        command: str,
        user: Optional[str],
        cwd: Optional[str],
        env: Mapping[str, object],
        path: Union[str, Sequence[str], None],
    ) -> None:
        self.shown = Logger.filter_text(command)
        self._cwd = cwd
        self._user: Optional[pwd.struct_passwd] = None
        self._argv = ["/bin/bash", "-c", command]
        given = {name: str(value) for name, value in env.items()}
        given["PATH"] = _search_path(given.get("PATH", ""), path)
        # The library's place on the import path is not for other programs.
        self._env = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")}
        self._env.update(given)
        if user and not _identity.is_own_user(user):
            self._log_in(_identity.user(user, "run a command as"), command, given)

    def _log_in(self, user: pwd.struct_passwd, command: str, given: Dict[str, str]) -> None:
        """Does what `su -l` would. The given variables win over the profile's, and stay off the command line."""
        self._user = user
        self._cwd = self._cwd or (user.pw_dir if os.path.isdir(user.pw_dir) else "/")
        self._env = {"HOME": user.pw_dir, "USER": user.pw_name, "LOGNAME": user.pw_name, "SHELL": "/bin/bash"}
        exports = ""
        for number, (name, value) in enumerate(given.items()):
            self._env[f"HOWDAH_{number}"] = f"{name}={value}"
            exports += f'export "$HOWDAH_{number}"; unset HOWDAH_{number}; '
        self._argv = ["/bin/bash", "--login", "-c", exports + command]

    def start(self) -> None:
        from resource_management.core import _process

        with open(os.devnull, "wb") as nowhere:
            _process.start(self._argv, self._env, self._cwd, self._user, [nowhere.fileno()])

    def run(self, accepted: Sequence[int], timeout: Optional[float], log: bool, split: bool) -> Tuple[Any, ...]:
        from resource_management.core import _process

        outputs = [_Output(log) for _ in range(2 if split else 1)]
        seconds = float(timeout) if timeout else None
        code = _process.run(self._argv, self._env, self._cwd, self._user, seconds, [each.add for each in outputs])
        texts = [each.finish() for each in outputs]
        if code is not None and code in accepted:
            return (code, *texts)
        lines = Logger.filter_text("\n".join(texts)).strip().splitlines()[-_QUOTED_LINES:]
        if code is None:
            last = f": {lines[-1]}" if lines else ""
            raise ExecuteTimeoutException(f"Execution of '{self.shown}' was killed after {timeout} s{last}")
        head = f"Execution of '{self.shown}' returned {code}."
        error = ExecutionFailed(" ".join([head, "\n".join(lines)]).strip(), code, *texts)
        error.summary = " ".join([head, *lines[-1:]])
        raise error


def _search_path(given: str, more: Union[str, Sequence[str], None]) -> str:
    """As in Ambari, the script's own PATH comes first, unless the given one has all of it."""
    own = os.environ.get("PATH", os.defpath).split(os.pathsep)
    folders: List[str] = given.split(os.pathsep)
    if not set(own) <= set(folders):
        folders = own + folders
    folders += [more] if isinstance(more, str) else more or []
    return os.pathsep.join(folder for folder in folders if folder)
