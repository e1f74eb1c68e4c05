"""Users and packages, without changing those of the machine."""

import json
import shutil

from harness import ScriptTest, needs_root


@needs_root
class Accounts(ScriptTest):
    def test_with_the_real_tools(self):
        private = 'cp -a /etc etc && mount --bind etc /etc && mount -t tmpfs none /var && exec "$@"'
        self.wrapper = ["unshare", "--mount", "sh", "-c", private, "sh"]
        self.ok("""
            home = os.path.abspath("home")
            for _ in range(2):
                Group(["howdah-a", "howdah-b"]); Group("howdah-c", gid=54321)
                User("howdah-a", groups=["howdah-b"], home=home, shell="/bin/false")
            User("howdah-a", gid="howdah-c", groups=["howdah-a"], uid=54322)
            Execute("id -u >id; id -Gn >>id", user="howdah-a")
            User("howdah-a", action="remove"); Group("howdah-b", action="remove")
            Execute("! getent passwd howdah-a && ! getent group howdah-b")
        """)
        self.assertEqual(self.read("home/id").split(), ["54322", "howdah-c", "howdah-a", "howdah-b"])


class Packages(ScriptTest):
    def offer(self, **programs):
        """Makes these stand-ins the only programs there are."""
        shutil.rmtree(self.dir / "bin", ignore_errors=True)
        self.write("calls", "")
        for name, body in programs.items():
            self.write("bin/" + name.replace("_", "-"), "#!/bin/bash\n" + body, 0o755)
        self.env["PATH"] = str(self.dir / "bin")
        self.config = {"commandParams": {"package_list": json.dumps([{"name": "old"}, {"name": "new"}])}}

    def offer_apt(self):
        self.offer(
            dpkg_query='[ "${@: -1}" = old ] && echo installed',
            apt_get="""
                echo "$DEBIAN_FRONTEND $1 ${*:9}" >>calls
                [ "$9" = update ] && : >index
                [ -e index ] && [ "${10}" != unknown ] || { echo "E: Unable to locate package"; exit 100; }
            """,
        )

    @needs_root
    def test_apt_refreshes_a_stale_index(self):
        self.offer_apt()
        self.ok("self.install_packages(env); Package(['old', 'new'], action='remove')")
        calls = ["install new", "update", "install new", "remove old"]
        self.assertEqual(self.read("calls").splitlines(), ["noninteractive -y " + call for call in calls])
        self.fails("Package('unknown')", "returned 100. E: Unable to locate package")

    @needs_root
    def test_dnf(self):
        self.offer(rpm='[ "${@: -1}" = old ]', dnf='echo "$*" >>calls')
        self.ok("self.install_packages(env); Package('old', action='upgrade')")
        self.assertEqual(self.read("calls"), "-y install new\n-y upgrade old\n")

    def test_what_installs_nothing(self):
        self.offer_apt()
        self.fails("self.install_packages(env)", "Root is needed to install the package new", plain=True)
        self.fails("Package('old-')", "is not the name of a package")
        self.fails("Package('a_${stack_version}')", "has no stack versions")
        self.config.update(ambariLevelParams={"host_sys_prepped": "true"}, repositoryFile={"repositories": []})
        self.ok("Script.repository_util.create_repo_files(); self.install_packages(env)")
        self.config["repositoryFile"]["repositories"].append({"baseUrl": "x"})
        self.fails("Script.repository_util.create_repo_files()", "has no way to add package repositories")
        self.assertEqual(self.read("calls"), "")
