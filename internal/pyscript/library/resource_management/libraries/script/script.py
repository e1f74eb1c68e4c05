import json
import os
import sys
import time
from typing import Any, ClassVar, Dict, List, Mapping, NoReturn, Optional

from resource_management import _failure
from resource_management.core import _files
from resource_management.core.environment import Environment
from resource_management.core.exceptions import (
    ClientComponentHasNoStatus,
    ComponentIsNotRunning,
    ExecutionFailed,
    Fail,
    lacks,
)
from resource_management.core.logger import Logger
from resource_management.core.resources.packaging import Package
from resource_management.libraries.script.config_dictionary import ConfigDictionary

__all__ = ["Script"]

_USAGE = "COMMAND COMMAND_JSON PACKAGE_DIR STRUCTURED_OUT_JSON LOG_LEVEL TMP_DIR"
_EXIT_FAILED, _EXIT_NOT_RUNNING, _EXIT_SEEMS_DOWN = 1, 3, 4
# What a shell gives for a program that it cannot run or find.
_NOT_RUN = (126, 127)


class _Repositories:
    """Apache's reference packs call this in every install."""

    def create_repo_files(self) -> None:
        if (Script.config.get("repositoryFile") or {}).get("repositories"):
            raise Fail(lacks("way to add package repositories"))


class Script:
    """A component's script subclasses this, with a method for each command, and calls execute()."""

    config = ConfigDictionary({})
    structuredOut: ClassVar[Dict[str, Any]] = {}
    repository_util = _Repositories()
    command_name = ""
    basedir = ""
    stroutfile = ""
    tmp_dir = ""

    def execute(self) -> None:
        """Runs the command in the program's arguments. It returns only if that succeeds."""
        try:
            self.__load(sys.argv[1:])
            with Environment(self.basedir, self.tmp_dir) as env:
                self.__run(self.command_name, env)
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and not error.code:
                raise
            if self.command_name == "status" and isinstance(error, ClientComponentHasNoStatus):
                return
            if self.command_name == "status" and isinstance(error, ComponentIsNotRunning):
                print(Logger.filter_text(str(error)))
                sys.exit(_EXIT_NOT_RUNNING)
            _failure.report(error)
            sys.exit(_EXIT_SEEMS_DOWN if self.command_name == "status" and _seems_down(error) else _EXIT_FAILED)

    @staticmethod
    def get_config() -> ConfigDictionary:
        return Script.config

    @staticmethod
    def get_tmp_dir() -> str:
        return Script.tmp_dir

    @staticmethod
    def fail_with_error(message: str) -> NoReturn:
        raise Fail(message)

    def put_structured_out(self, sout: Mapping[str, Any]) -> None:
        Script.structuredOut.update(sout)
        _files.write(self.stroutfile, json.dumps(Script.structuredOut).encode())

    def install_packages(self, env: Environment) -> None:
        """Installs the packages that metainfo.xml names for this host's system."""
        settings = self.config.get("ambariLevelParams", {})
        if str(settings.get("host_sys_prepped")).lower() == "true":
            Logger.info("Installing no packages, because the host is prepared")
            return
        for package in json.loads(self.config.get("commandParams", {}).get("package_list") or "[]"):
            if package.get("condition"):
                raise Fail(lacks(f"package condition {package['condition']}"))
            Package(
                package["name"],
                retry_on_repo_unavailability=str(settings.get("agent_stack_retry_on_unavailability")).lower() == "true",
                retry_count=int(settings.get("agent_stack_retry_count", 1)),
            )

    def install(self, env: Environment) -> None:
        self.install_packages(env)

    def configure(self, env: Environment, upgrade_type: Optional[str] = None, config_dir: Optional[str] = None) -> None:
        raise _no_method("configure")

    def start(self, env: Environment, upgrade_type: Optional[str] = None) -> None:
        raise _no_method("start")

    def stop(self, env: Environment, upgrade_type: Optional[str] = None) -> None:
        raise _no_method("stop")

    def restart(self, env: Environment) -> None:
        if str(self.config.get("roleParams", {}).get("component_category")).strip().upper() == "CLIENT":
            self.__run("install", env)
        else:
            self.__run("stop", env)
            self.__run("start", env)

    def get_pid_files(self) -> List[str]:
        """A script may name the files that must exist once it has started."""
        return []

    def pre_start(self, env: Optional[Environment] = None) -> None:
        """Is here for the scripts that override it and call it."""

    def post_start(self, env: Optional[Environment] = None) -> None:
        for pid_file in self.get_pid_files():
            if not os.path.exists(pid_file):
                raise Fail(f"The pid file {pid_file} does not exist after the start")

    def post_stop(self, env: Environment) -> None:
        """Waits until status says that the component is down. The agent's timeout is the only limit."""
        status = getattr(self, "status", None)
        pause = 0.05
        while status:
            try:
                status(env)
            except (ComponentIsNotRunning, ClientComponentHasNoStatus):
                return
            except (Exception, SystemExit) as error:
                if _seems_down(error):
                    return
                raise
            Logger.info("Waiting for the component to stop: status() still says that it runs")
            time.sleep(pause)
            pause = min(2 * pause, 2)

    def __load(self, arguments: List[str]) -> None:
        if len(arguments) < len(_USAGE.split()):
            raise Fail(f"Usage: {os.path.basename(sys.argv[0])} {_USAGE}")
        command, command_file, Script.basedir, Script.stroutfile, level, Script.tmp_dir = arguments[:6]
        Script.command_name = command.lower()
        Logger.set_level(level)
        os.umask(0o022)  # Packs count on it, whatever the agent's is.
        Script.config = ConfigDictionary(_read_object(command_file))
        if Script.command_name != "status" and os.path.isfile(self.stroutfile) and os.path.getsize(self.stroutfile):
            Script.structuredOut = _read_object(self.stroutfile)

    def __run(self, command: str, env: Environment) -> None:
        if command.startswith("_") or not callable(getattr(self, command, None)):
            raise _no_method(command)
        for name in (f"pre_{command}", command, f"post_{command}"):
            method = getattr(self, name, None)
            if method:
                method(env)


def _seems_down(error: BaseException) -> bool:
    """Ambari takes any failure of status() for "not running", so many packs just run `service x status` there."""
    if isinstance(error, ExecutionFailed):
        return error.code not in _NOT_RUN
    if isinstance(error, SystemExit):
        return bool(error.code)
    return isinstance(error, (FileNotFoundError, ProcessLookupError))


def _no_method(command: str) -> Fail:
    return Fail(f"{os.path.basename(sys.argv[0])} has no method {command}")


def _read_object(path: str) -> Dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            value = json.load(file)
    except (OSError, ValueError) as error:
        raise Fail(f"Cannot read {path}: {error}") from None
    if not isinstance(value, dict):
        raise Fail(f"Cannot read {path}: it is not a JSON object")
    return value
