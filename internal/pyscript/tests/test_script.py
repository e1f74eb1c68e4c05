import json

from harness import ScriptTest, script

SERVICE = script("""
    def install(self, env): print("install")
    def pre_start(self, env): print("pre_start")
    def start(self, env, upgrade_type=None): print("start")
    def stop(self, env): self.left = 2; print("stop")
    def status(self, env):
        print("status")
        self.left -= 1
        if not self.left: raise ComponentIsNotRunning()
    def rebalance(self, env): print("rebalance")
    def post_rebalance(self, env): print("post_rebalance")
""")


class Commands(ScriptTest):
    def steps(self, command):
        return [line for line in self.run_script(command, SERVICE).splitlines() if " " not in line]

    def test_restart_waits_for_the_stop(self):
        self.assertEqual(self.steps("RESTART"), ["stop", "status", "status", "pre_start", "start"])

    def test_a_stop_ends_when_the_command_of_status_fails(self):
        stop = "def stop(self, env): pass\n"
        self.run_script("STOP", script(stop + "def status(self, env): Execute('exit 3')"))
        self.run_script("STOP", script(stop + "def status(self, env): misspelt"), 1)

    def test_restart_installs_a_client(self):
        self.config = {"roleParams": {"component_category": "CLIENT"}}
        self.assertEqual(self.steps("RESTART"), ["install"])

    def test_custom_command(self):
        self.assertEqual(self.steps("REBALANCE"), ["rebalance", "post_rebalance"])

    def test_command_without_a_method(self):
        for command in ("CONFIGURE", "SERVICE_CHECK"):
            log = self.run_script(command, SERVICE, 1)
            self.assertEqual(log.splitlines()[-1], f"main.py has no method {command.lower()}")

    def test_status_codes(self):
        for body, status in {
            "pass": 0,
            "raise ClientComponentHasNoStatus()": 0,
            "raise ComponentIsNotRunning()": 3,
            "raise Fail('x')": 1,
            "misspelt": 1,
            "Execute('no-such-program')": 1,
            "Execute('exit 3')": 4,
            "sys.exit(3)": 4,
            "open('no.pid')": 4,
        }.items():
            self.run_script("STATUS", script(f"def status(self, env): {body}"), status)
        self.fails("raise ComponentIsNotRunning()", "The component is not running")

    def test_status_loads_nothing_slow(self):
        body = "assert not {'jinja2', 'subprocess', 'logging', 'traceback'} & set(sys.modules)"
        self.run_script("STATUS", script(f"def status(self, env): {body}"))

    def test_pid_files(self):
        self.ok("""
            zombie = os.fork()
            if not zombie: os._exit(0)
            os.waitid(os.P_PID, zombie, os.WEXITED | os.WNOWAIT)
            for text in (None, "", "x", "0", "-1", "9" * 30, "2147483647", str(zombie)):
                if text is not None: File("pid", content=text)
                try: check_process_status("pid")
                except ComponentIsNotRunning: continue
                raise Fail(repr(text))
            File("pid", content="%d\\r\\n" % os.getpid())
            check_process_status("pid")
        """)

    def test_structured_out_is_merged(self):
        self.write("out.json", '{"a": 1}')
        self.ok("self.put_structured_out({'b': 2}); self.put_structured_out({'c': 3})")
        self.assertEqual(json.loads(self.read("out.json")), {"a": 1, "b": 2, "c": 3})


class Configuration(ScriptTest):
    def test_values(self):
        self.config = {"configurations": {"a": {"on": "true", "off": "false", "port": "80"}}}
        self.ok("""
            import copy
            a = self.get_config()["configurations"]["a"]
            assert a["on"] is True and a["off"] is False and a["port"] == "80"
            assert dict(a)["on"] == a.get("on") == copy.deepcopy(a).get("on") == "true"
            assert default("/configurations/a/off", 1) is False
            assert default("/configurations/b/c", 1) == default("/configurations/a/port/8", 1) == 1
        """)

    def test_a_missing_key_fails_only_when_used(self):
        read = "x = self.get_config()['a']['b']; env.set_params({'x': x}); assert is_empty(x)\n"
        self.ok(read + "format('none'); InlineTemplate('none')()")
        for use in ("format('{x}')", "'/' + x", "bool(x)", "x.strip()", "File(x)", "InlineTemplate('{{x}}')()"):
            self.fails(read + use, "Configuration parameter 'a/b' was not found")

    def test_format(self):
        self.ok("""
            env.set_params({"a": "param", "b": "param", "c": "param"})
            b = c = "local"
            assert format("{a} {b} {c} {{d}} {os.sep}", c="it's", os=os) == "param local it's {d} /"
            assert format("{c!e} {c!h}", c="a b") == "'a b' a b"
        """)
        self.fails("format('{nope}')", "format() finds no variable nope")

    def test_passwords_stay_out_of_the_log(self):
        self.config = {"password": "hunter 'two\nthree"}
        log = self.fails(
            """
            password = self.get_config()["password"].replace("\\n", "$")
            whole = self.get_config()["password"]
            Logger.info(format("{whole!h}"))
            Execute(format("printf %s {password!p} | tee seen; exit 1"), logoutput=True, tries=2)
            """,
            "Execution of 'printf %s [PROTECTED] | tee seen; exit 1' returned 1. [PROTECTED]",
        )
        self.assertEqual(self.read("seen"), "hunter 'two$three")
        self.assertNotRegex(log, "hunter|three")


class Causes(ScriptTest):
    def test_what_is_lacking_is_named(self):
        for body, name in {
            "HdfsResource('/')": "HdfsResource",
            "from resource_management.libraries.functions import stack_select": "stack_select",
            "import resource_management.core.sudo": "resource_management.core.sudo",
            "from ambari_commons.os_check import OSCheck": "ambari_commons",
            "functions.get_kinit_path()": "resource_management.libraries.functions.get_kinit_path",
            "Script.get_stack_root()": "Script.get_stack_root",
            "self.get_stack_name()": "Script.get_stack_name",
            "Directory('d', recursive=True, not_if='true')": "argument recursive of Directory",
            "File('f', action='touch', ignore_failures=True)": "action touch of File",
        }.items():
            self.fails(body, "Howdah's resource_management has no " + name)

    def test_before_execute(self):
        log = self.run_script("START", "from resource_management import Mount", 1)
        self.assertEqual(log.splitlines()[-1], "Howdah's resource_management has no Mount")

    def test_the_scripts_own_mistakes(self):
        self.write("scripts/params.py", "\nprint 'x'")
        self.fails("import params", "params.py:2: not valid Python 3")
        self.fails("print('buffered'); misspelt", "main.py:4: NameError")
        self.fails("raise Fail('two\\nlines')", "two lines")
