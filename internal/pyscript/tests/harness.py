"""Runs scripts as an agent does. The library must be on PYTHONPATH."""

import contextlib
import json
import os
import pwd
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

IS_ROOT = os.geteuid() == 0
# The user of an agent that is not root.
PLAIN_USER = pwd.getpwnam("nobody") if IS_ROOT else pwd.getpwuid(os.geteuid())
needs_root = unittest.skipUnless(IS_ROOT, "needs root")


def drop_root():
    if IS_ROOT:
        os.setgroups([])
        os.setgid(PLAIN_USER.pw_gid)
        os.setuid(PLAIN_USER.pw_uid)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class ScriptTest(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.dir = Path(temporary.name)
        self.dir.chmod(0o777)
        self.config = {}
        self.env = dict(os.environ)
        self.wrapper = []

    def write(self, name, text, mode=0o644):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        path.chmod(mode)

    def read(self, name):
        return (self.dir / name).read_bytes().decode()

    def mode(self, name):
        return (self.dir / name).stat().st_mode & 0o7777

    def launch(self, command, source, plain=False):
        self.write("scripts/main.py", source)
        self.write("command.json", json.dumps(self.config))
        arguments = ["scripts/main.py", command, "command.json", str(self.dir), "out.json", "INFO", str(self.dir)]
        with open(self.dir / "log", "wb") as log:
            return subprocess.Popen(
                [*self.wrapper, sys.executable, *arguments],
                cwd=self.dir,
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=drop_root if plain else None,
            )

    def run_script(self, command, source, status=0, plain=False):
        code = self.launch(command, source, plain).wait()
        self.assertEqual(code, status, self.read("log"))
        return self.read("log")

    def ok(self, body, plain=False):
        """Runs the body of a start method, and gives the output."""
        return self.run_script("START", start_method(body), 0, plain)

    def fails(self, body, cause, plain=False):
        log = self.run_script("START", start_method(body), 1, plain)
        self.assertIn(cause, log.splitlines()[-1], log)
        return log

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)

    def pid_in(self, name):
        """Waits for a pid file, and ends its process with the test."""
        self.wait_until(lambda: (self.dir / name).exists() and self.read(name).endswith("\n"))
        pid = int(self.read(name))

        def end():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

        self.addCleanup(end)
        return pid


def script(methods):
    members = textwrap.indent(textwrap.dedent(methods), "  ")
    return f"from resource_management import *\nclass Main(Script):\n{members}\nMain().execute()\n"


def start_method(body):
    return script("def start(self, env):\n" + textwrap.indent(textwrap.dedent(body), "  "))
