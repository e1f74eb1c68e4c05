import os
import signal

from harness import PLAIN_USER, ScriptTest, is_running, needs_root, start_method


class Execute(ScriptTest):
    def test_arguments(self):
        self.write("bin/tool", '#!/bin/sh\necho "$1,$A,${PWD##*/},$PYTHONPATH" >../seen; echo shown; exit 4', 0o755)
        log = self.ok("""
            Execute(("tool", "a $b"), path=[os.path.abspath("bin")], cwd="bin", environment={"A": 1},
                    returns=[0, 4], logoutput=True)
            Execute("echo un''logged")
            assert shell.call("echo a; echo b >&2; exit 2") == (2, "a\\nb")
            assert shell.checked_call("echo a; echo b >&2", stderr=-1) == (0, "a", "b")
        """)
        self.assertEqual(self.read("seen"), "a $b,1,bin,\n")
        self.assertIn("shown", log)
        self.assertNotIn("unlogged", log)

    def test_guards(self):
        self.ok("""
            for guard in ({"not_if": "true"}, {"only_if": "false"}, {"only_if": False}, {"not_if": lambda: 1},
                          {"creates": "."}, {"ignore_failures": True}):
                Execute("false", **guard)
            Execute("touch ran", not_if="false", only_if=("test", "a"))
        """)
        self.assertEqual(self.read("ran"), "")

    def test_failure_ends_with_the_last_output(self):
        log = self.fails("Execute('seq 100 102; exit 7')", "Execution of 'seq 100 102; exit 7' returned 7. 102")
        self.assertIn("\n101\n", log)

    def test_tries(self):
        self.ok("Execute('echo >>n; test $(wc -l <n) = 3', tries=5, try_sleep=0.01)")
        self.assertEqual(self.read("n"), "\n\n\n")

    def test_much_output(self):
        self.ok("assert shell.call('seq 200000')[1].split() == [str(n + 1) for n in range(200000)]")

    def test_timeout(self):
        self.fails("Execute('sleep 600 | cat', timeout=0.1)", "was killed after 0.1 s")
        self.ok("Execute('sleep 600', timeout=0.1, on_timeout='touch late')")
        self.assertEqual(self.read("late"), "")

    def test_a_daemon_outlives_the_script_and_can_still_print(self):
        self.write("daemon", "until [ -e go ]; do sleep 0.01; done; seq 100000 && echo $$ >printed; exec sleep 600")
        self.ok("Execute('sh daemon & echo $! >pid')")
        pid = self.pid_in("pid")
        self.write("go", "")
        self.assertEqual(self.pid_in("printed"), pid)

    def test_without_waiting(self):
        self.ok("Execute('echo $$ >pid; exec sleep 600', wait_for_finish=False)")
        self.assertTrue(is_running(self.pid_in("pid")))

    def test_a_killed_script_takes_its_command_and_leaves_its_daemon(self):
        body = "Execute('sleep 600 & echo $! >daemon'); Execute('seq 100000; sleep 600 & echo $! >command; wait')"
        process = self.launch("START", start_method(body))
        daemon, command = self.pid_in("daemon"), self.pid_in("command")
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.wait_until(lambda: not is_running(command))
        self.assertTrue(is_running(daemon))

    @needs_root
    def test_as_another_user(self):
        self.ok("""
            said = shell.checked_call('echo $(id -u) $(id -G) $USER "$A" >/dev/stdout', user="nobody", env={"A": "'$b"})
            File("seen", content=said[1].splitlines()[-1])
            Execute(as_user("test $(id -un) = nobody", "nobody"))
        """)
        self.assertEqual(self.read("seen"), f"{PLAIN_USER.pw_uid} {PLAIN_USER.pw_gid} nobody '$b")
        self.fails("Execute('true', user='no-such-user')", "The user no-such-user does not exist")


class WithoutRoot(ScriptTest):
    def test_its_own_name_changes_nothing(self):
        body = f"""
            me = {PLAIN_USER.pw_name!r}
            Group(me); User(me, groups=["hadoop"], home="/elsewhere")
            Directory("d", owner=me, group=me, recursive_ownership=True, cd_access="a")
            File("d/f", content="x", owner=me, group=me)
            Execute("test -O d/f", user=me, only_if=as_user("true", me))
        """
        self.assertNotIn("Skipping", self.ok(body, plain=True))

    def test_other_names_need_root(self):
        for body in (
            "Execute('true', user='root')",
            "File('f', owner='hdfs')",
            "Directory('f', group='root')",
            "User('hdfs')",
            "Group('root')",
        ):
            self.fails(body, "Root is needed to", plain=True)
        self.assertFalse((self.dir / "f").exists())
