import os
from xml.etree import ElementTree

from harness import PLAIN_USER, ScriptTest, needs_root


class Files(ScriptTest):
    def test_a_file_is_replaced_whole_and_keeps_its_mode(self):
        self.write("f", "old", 0o640)
        (self.dir / "link").symlink_to("f")
        with open(self.dir / "f") as reader:
            self.ok("File('link', content='\\xe9')")
            self.assertEqual(reader.read(), "old")
        self.assertEqual((self.read("f"), self.mode("f")), ("é", 0o640))
        self.assertTrue((self.dir / "link").is_symlink())

    def test_content_is_kept_unless_it_differs(self):
        self.write("f", "old")
        before = (self.dir / "f").stat().st_ino
        self.ok("File('f', content='old'); File('f', content='new', replace=False); File(['f', 'g'], mode=0o600)")
        self.assertEqual((self.read("f"), self.mode("f"), (self.dir / "f").stat().st_ino), ("old", 0o600, before))
        self.assertEqual((self.read("g"), self.mode("g")), ("", 0o600))

    def test_a_failure_leaves_the_old_file(self):
        self.write("d/f", "old")
        self.wrapper = ["prlimit", "--fsize=10000"]
        self.fails("File('d/f', content='x' * 20000)", "File[d/f] failed: [Errno 27] File too large")
        self.assertEqual((os.listdir(self.dir / "d"), self.read("d/f")), (["f"], "old"))

    def test_refusals(self):
        self.fails("File('a/b')", "its parent directory does not exist")
        self.fails("Directory('a/b')", "its parent directory does not exist")
        self.fails("File('scripts')", "scripts exists, and is not a file")
        self.fails("File('f', mode='644')", "A mode is a number")
        self.fails("Directory('', action='delete')", "an empty path")
        self.fails("Link('log', to='x')", "log exists, and is not a link")
        # With no owner to give, this would change nothing even if it were let through.
        self.fails("Directory('/srv/', recursive_ownership=True)", "which belongs to the system", plain=True)

    def test_directories_and_links(self):
        self.ok("""
            Directory("a", mode=0o700); Directory("a/b/c", create_parents=True, mode=0o770)
            Link("l", to="elsewhere"); Link("l", to="a"); File("l/f"); Link("hard", to="a/f", hard=True)
            Directory("gone/x", create_parents=True); Link("gone/l", to="../a"); Link("m", to="a")
            Directory(["gone", "m", "never"], action="delete"); File("l/f", action="delete")
        """)
        self.assertEqual([self.mode(name) for name in ("a", "a/b", "a/b/c", "hard")], [0o700, 0o755, 0o770, 0o644])
        self.assertEqual(os.listdir(self.dir / "l"), ["b"])
        self.assertFalse({"gone", "m"} & set(os.listdir(self.dir)))

    def test_cd_access(self):
        self.ok("Directory('a', mode=0o700); Directory('a/b', mode=0o700, cd_access='g')", plain=True)
        self.assertEqual((self.mode("a"), self.mode("a/b")), (0o750, 0o750))

    @needs_root
    def test_owners(self):
        self.write("d/e/f", "")
        self.write("outside", "")
        (self.dir / "d/link").symlink_to("../outside")
        self.ok("""
            Directory("d", owner="nobody", recursive_ownership=True)
            File("g", owner="nobody", group="daemon", mode=0o2750); File("g", content="new")
        """)
        owners = [(self.dir / name).stat().st_uid for name in ("d", "d/e/f", "g", "outside")]
        self.assertEqual(owners, [PLAIN_USER.pw_uid] * 3 + [0])
        self.assertEqual(((self.dir / "g").group(), self.mode("g")), ("daemon", 0o2750))


class Contents(ScriptTest):
    def test_templates(self):
        self.write("templates/t.j2", "\ufeff{% if a %}\r\n{{a}} {{b}} {{os.sep}}\r\n{% endif %}\r\n")
        self.write("templates/conf-x.j2", "{{a}}\n")
        self.write("files/s", "{{a}}\r\n")
        self.ok("""
            env.set_params({"a": "<&>"})
            File("t", content=Template("t.j2", [os], b=2)); File("s", content=StaticFile("s"))
            File("i", content=InlineTemplate("{% if a %}\\n{{a}}{{unknown}}{% endif %}"))
            TemplateConfig("conf", template_tag="x")
        """)
        self.assertEqual(
            [self.read(name) for name in ("t", "s", "i", "conf")], ["<&> 2 /\n", "{{a}}\r\n", "\n<&>", "<&>"]
        )

    def test_template_failures(self):
        self.write("templates/t.j2", "{{unknown}}")
        self.fails("Template('t.j2')()", "The template t.j2 cannot be rendered: 'unknown' is undefined")
        self.fails("Template('none.j2')()", "templates/none.j2: No such file")
        self.fails("InlineTemplate('\\n{% if %}')()", "An inline template is not valid at line 2")
        self.fails("sys.modules['jinja2'] = None; InlineTemplate('')()", "install the package python3-jinja2")

    def test_xml_values_stay_text(self):
        values = {"a&b": "</value><x>]]>&amp;é\r\n'\"{#", "on": "true", "dir": "{{home}}/x"}
        self.config = {"site": values, "attributes": {"final": {"on": "true"}}}
        self.ok("""
            config = self.get_config(); env.set_params({"home": "<h>"})
            XmlConfig("a.xml", conf_dir=".", configurations=config["site"], mode=0o600,
                      configuration_attributes=config["attributes"])
            XmlConfig("b.xml", configurations=config["site"], configuration_attributes=config["none"]["site"])
        """)
        root = ElementTree.parse(str(self.dir / "a.xml")).getroot()
        self.assertEqual({p.findtext("name"): p.findtext("value") for p in root}, {**values, "dir": "<h>/x"})
        self.assertEqual([p.findtext("final") for p in root], [None, None, "true"])
        self.assertEqual(self.mode("a.xml"), 0o600)
        self.fails("XmlConfig('a.xml', configurations={'k': '\\x01'})", "the value of k cannot be written in XML")
        self.fails("XmlConfig('a.xml', configurations={'k': '{{'})", "a.xml: the value of k: An inline template")

    def test_properties_stay_text(self):
        self.config = {"p": {"a": "1\nb=2", "#c d": " C:\\x\\", "e": "é😀", "on": "true", "url": "x://y?a=b"}}
        self.ok("PropertiesFile('p', dir='.', properties=self.get_config()['p'])")
        lines = [r"\#c\ d=\ C:\\x\\", r"a=1\nb=2", r"e=\u00e9\ud83d\ude00", "on=true", "url=x://y?a=b"]
        self.assertEqual(self.read("p").splitlines(), lines)
