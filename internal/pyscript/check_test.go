package pyscript

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

const star = "from resource_management import *\n"

func packOf(files map[string]string) fstest.MapFS {
	pkg := fstest.MapFS{}
	for name, text := range files {
		pkg["scripts/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return pkg
}

func checkSource(t *testing.T, source string) []Obstacle {
	t.Helper()
	found, err := Check(packOf(map[string]string{"main.py": source}), []string{"scripts/main.py"})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func summary(found []Obstacle) (lines []string) {
	for _, o := range found {
		message := strings.Replace(o.Message, "Howdah's resource_management has ", "", 1)
		message, _, _ = strings.Cut(message, " is Python 2")
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", strings.TrimPrefix(o.File, "scripts/"), o.Line, o.Kind, message))
	}
	return lines
}

func TestFindsWhatWillBeAbsent(t *testing.T) {
	for source, want := range map[string]string{
		"import os, urllib2":                             "1 python2 the module urllib2",
		"def f():\n  from ConfigParser import X":         "2 python2 the module ConfigParser",
		"from urllib import (\n  quote)":                 "2 python2 urllib.quote",
		"import urllib as u\nu.urlopen(x)":               "2 python2 urllib.urlopen",
		"for k, v in d.iteritems(): pass":                "1 python2 iteritems",
		"if d['a'].has_key(k): pass":                     "1 python2 has_key",
		"x = [i for i in xrange(3)]":                     "1 python2 xrange",
		"f(file=1, a=unicode)":                           "1 python2 unicode",
		"print >>sys.stderr, 'x'":                        "1 python2 this print statement",
		"print ('%s') % x":                               "1 python2 this print statement",
		"try:\n  unicode(x)\nexcept Exception:\n  pass":  "2 python2 unicode",
		"try:\n  import urllib2\nexcept OSError:\n  f()": "2 python2 the module urllib2",
		"try:\n  def f():\n    import md5\nexcept: pass": "3 python2 the module md5",

		"from ambari_commons.os_check import OSCheck\nOSCheck.f()":              "1 library no ambari_commons",
		"import ambari_simplejson as json":                                      "1 library no ambari_simplejson",
		"from resource_management.libraries.functions import format, jmx":       "1 library no jmx",
		"from resource_management.libraries.functions.version import *":         "1 library no resource_management.libraries.functions.version",
		"from resource_management import HdfsResource\nHdfsResource('/')":       "1 library no HdfsResource",
		"import resource_management as rm\nrm.core.shell.non_blocking_call(1)":  "2 library no resource_management.core.shell.non_blocking_call",
		"from resource_management import File as F\nF('a', backup=True)":        "2 library no argument backup of File",
		star + "x = functools.partial(HdfsResource, user=u)":                    "2 library no HdfsResource",
		star + "functions.get_kinit_path()":                                     "2 library no resource_management.libraries.functions.get_kinit_path",
		star + "root = Script.get_stack_root()":                                 "2 library no Script.get_stack_root",
		star + "class A(Script):\n  def f(self): self.get_stack_name()":         "3 library no Script.get_stack_name",
		star + "Logger.logger.info('x')":                                        "2 library no Logger.logger",
		star + "Directory(f(a=1),\n  not_if=lambda a=1: a,\n  recursive=True,)": "4 library no argument recursive of Directory",
		star + "shell.call('x', user='a', stdout=f)":                            "2 library no argument stdout of call",
	} {
		if diff := cmp.Diff([]string{"main.py:" + want}, summary(checkSource(t, source))); diff != "" {
			t.Errorf("%s\n%s", source, diff)
		}
	}
}

func TestDoesNotCryWolf(t *testing.T) {
	for _, source := range []string{
		star + "# HdfsResource, print 'x'\n'''\nimport urllib2\n'''\nx = f'unicode {1} 0755', \"`a` <> b\"",
		"try:\n  import urllib2\nexcept ImportError:\n  import urllib.request as urllib2",
		"try:\n  import configparser\nexcept (OSError, ImportError):\n  import ConfigParser",
		"try: import ambari_simplejson as json\nexcept: import json",
		"try:\n  text = unicode\nexcept NameError:\n  text = str",
		"try:\n  x = d.iteritems()\nexcept AttributeError:\n  x = d.items()",
		"if sys.version_info[0] >= 3:\n  pass\nelse:\n  import Queue\n  t = basestring",
		"t = unicode if six.PY2 else str",
		"if hasattr(Script, 'get_stack_root'):\n  self.get_stack_root()",
		"six.iteritems(d)",
		"class D:\n  def has_key(self, k): pass\nD().has_key(1)",
		"def f(file, *, long=1): return file, long",
		"for a, (file, cmp) in x: file(cmp)",
		"with open(p) as file: file.read()",
		"a, unicode = 1, str\nunicode(a)",
		"f = lambda x, long: long",
		"if (file := g()): file.x",
		"class A:\n  long: int",
		"print(x.file, file=sys.stderr)",
		"from functools import reduce\nreduce(f, x)",
		"from past.builtins import *\nunicode(1)",
		"import urllib.parse\nurllib.parse.quote(x)",
		"string = 'a'\nstring.split()",
		"HdfsResource('/')",
		star + "def HdfsResource(p): pass\nHdfsResource('/')",
		star + "from subprocess import call\ncall('x', shell=True)",
		star + "class A(Script):\n  def get_stack_name(self): return self.get_stack_name(), self.own",
		star + "Script.mine = 1\nScript.mine, Script.__name__, Script.repository_util.create_repo_files()",
		star + "Execute(format('{a}', a=1), user=u, not_if=c, environment=dict(A=1), **more)",
		star + "File(p, content=Template('t', anything=1)); os.path.join(a); Fail.args",
	} {
		if found := checkSource(t, source); len(found) > 0 {
			t.Errorf("%s\ngave %v", source, found)
		}
	}
}

func TestFollowsThePacksOwnModules(t *testing.T) {
	found, err := Check(packOf(map[string]string{
		"main.py":           "import commands, ambari_helpers\nfrom lib import util\ndef start():\n  import params\n",
		"check.py":          "from params import *\nExecute('x', on_new_line=f)\nMount('/')\nlong(1)\nshow_logs()",
		"commands.py":       "import main\nprint 'own'",
		"ambari_helpers.py": "",
		"params.py":         star + "from check import *\nlong = int\ndef show_logs(): pass\nmode = 0644",
		"lib/__init__.py":   "import urllib2",
		"lib/util.py":       "from . import inner\nfrom ..up import x",
		"lib/inner.py":      "xrange(1)",
		"up.py":             "x = 1L",
		"unused.py":         "print 'never imported'",
	}), []string{"scripts/main.py", "./scripts/check.py", "scripts/main.py", "scripts/gone.py", "../outside.py", "scripts/lib"})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"../outside.py:0 unreadable the script does not exist",
		"check.py:2 library no argument on_new_line of Execute",
		"check.py:3 library no Mount",
		"commands.py:2 syntax the print statement",
		"gone.py:0 unreadable the script does not exist",
		"lib:0 unreadable the script does not exist",
		"lib/__init__.py:1 python2 the module urllib2",
		"lib/inner.py:1 python2 xrange",
		"params.py:5 syntax 0644 is a Python 2 octal: write 0o644",
		"up.py:1 syntax 1L is a Python 2 long: drop the L",
	}
	if diff := cmp.Diff(want, summary(found)); diff != "" {
		t.Error(diff)
	}
}

func TestSurvivesFilesThatAreNoScripts(t *testing.T) {
	const n = maxFileSize / 16
	var names strings.Builder
	for i := range n / 4 {
		fmt.Fprintf(&names, "from main import a%[1]d as b%[1]d;b%[1]d\n", i)
	}
	for name, test := range map[string]struct {
		source string
		count  int
	}{
		"names by stars": {strings.Repeat("from main import *\n", n/4) + names.String(), 1},
		"binary":         {"\x7fELF\x00\x01", 1},
		"huge":           {strings.Repeat("x = 1\n", maxFileSize), 1},
		"brackets":       {strings.Repeat("(", n), 1},
		"f-strings":      {strings.Repeat(`f"{`, n), 2},
		"format specs":   {`f"` + strings.Repeat(`{a:`, n), 2},
		"many mistakes":  {strings.Repeat("print 1\n", n), maxPerFile},
		"one long line":  {strings.Repeat("a;", n), 0},
		"a long chain":   {"if a: b\n" + strings.Repeat("elif a: long\n", n) + "long = 1", 0},
		"a long name":    {"import a" + strings.Repeat(".a", n), 0},
		"many stars":     {strings.Repeat("from main import *\n", n/2) + "import x\nx", 0},
		"many arguments": {star + "File(" + strings.Repeat("mode=File(a),", n) + ")", 0},
	} {
		if found := checkSource(t, test.source); len(found) != test.count {
			t.Errorf("%s: %d obstacles, want %d", name, len(found), test.count)
		}
	}
}

type brokenFS struct{}

func (brokenFS) Open(string) (fs.File, error) { return nil, fs.ErrPermission }

func TestAFailureToReadIsNoVerdict(t *testing.T) {
	if found, err := Check(brokenFS{}, []string{"scripts/main.py"}); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v and %v", found, err)
	}
}

func FuzzCheck(f *testing.F) {
	for source := range refused {
		f.Add(source)
	}
	for _, source := range accepted {
		f.Add(source)
	}
	f.Add(star + "from .a import (b as c)\nFile(shell.call(a=1), b=Script.x)")
	f.Fuzz(func(t *testing.T, source string) {
		for _, o := range checkSource(t, source) {
			if o.Line < 0 || o.Line > len(source)+1 || o.Message == "" || strings.Contains(o.Message, "\n") {
				t.Errorf("malformed: %+v", o)
			}
		}
	})
}
