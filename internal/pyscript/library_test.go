package pyscript

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// python runs the system's Python on a copy of the embedded library, as an agent does.
func python(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, Library); err != nil {
		t.Fatal(err)
	}
	// Where the tests are root, some run a script as another user.
	if err := os.Chmod(filepath.Dir(dir), 0o755); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "/usr/bin/python3", args...)
	command.Env = append(os.Environ(), "PYTHONPATH="+dir, "PYTHONDONTWRITEBYTECODE=1")
	return command
}

// askPython runs code that reads the variable question and sets the variable answer.
func askPython(t *testing.T, code string, question, answer any) {
	t.Helper()
	command := python(t, "-c", "import json, sys\nquestion = json.load(sys.stdin)\n"+code+"\njson.dump(answer, sys.stdout)")
	var stderr strings.Builder
	command.Stdin, command.Stderr = bytes.NewReader(must(json.Marshal(question))), &stderr
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, answer)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
}

func TestLibrary(t *testing.T) {
	// Go reads the files, so that its cache of results notices when one changes.
	tests := t.TempDir()
	if err := os.CopyFS(tests, os.DirFS("tests")); err != nil {
		t.Fatal(err)
	}
	if output, err := python(t, "-m", "unittest", "discover", "-s", tests).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestTheCheckKnowsTheLibraryAsPythonDoes(t *testing.T) {
	o := offered()
	var actual struct {
		Names, Stars, Members, Keywords map[string][]string
	}
	askPython(t, `
import importlib, inspect
answer = {"Names": {}, "Stars": {}, "Members": {}, "Keywords": {}}
public = lambda names: sorted(name for name in names if not name.startswith("_"))
for name in question:
    module, scope = importlib.import_module(name), {}
    exec("from %s import *" % name, scope)
    answer["Names"][name], answer["Stars"][name] = public(vars(module)), public(scope)
    for key, value in vars(module).items():
        if getattr(value, "__module__", "") != name or key.startswith("_"):
            continue
        if inspect.isclass(value) and value.__bases__ == (object,):
            answer["Members"][name + " " + key] = public(vars(value))
        elif inspect.isfunction(value) and hasattr(value, "__wrapped__"):
            both = [inspect.signature(value, follow_wrapped=follow).parameters.values() for follow in (True, False)]
            answer["Keywords"][name + " " + key] = sorted({p.name for each in both for p in each if p.kind != p.VAR_KEYWORD})
`, slices.Sorted(maps.Keys(o.modules)), &actual)

	candidates := maps.Clone(o.names)
	maps.Copy(candidates, o.absentNames)
	for _, names := range actual.Names {
		maps.Copy(candidates, set(strings.Join(names, " ")))
	}
	compare := func(what string, want []string, among map[string]bool, has func(string) bool) {
		got := []string{}
		for _, name := range slices.Sorted(maps.Keys(among)) {
			if name[0] != '_' && (has == nil || has(name)) {
				got = append(got, name)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-Python +check):\n%s", what, diff)
		}
	}
	p := newProgram(&checker{}, ".")
	for name, m := range o.modules {
		compare(name, actual.Names[name], candidates, func(n string) bool { return p.lookup(m, n).found })
		compare(name+" *", actual.Stars[name], candidates, func(n string) bool { return p.lookup(m, n).found && m.exports(n) })
	}
	definition := func(key string) *statement {
		module, name, _ := strings.Cut(key, " ")
		return o.modules[module].defined[name]
	}
	for key, want := range actual.Members {
		compare(key, want, members(definition(key)), nil)
	}
	for key, want := range actual.Keywords {
		compare(key, want, o.keywords(definition(key)), nil)
	}
	script := actual.Members[libraryName+".libraries.script.script Script"]
	if len(script) == 0 || len(actual.Keywords) == 0 {
		t.Fatal("Python listed no Script or no resource")
	}
	if slices.ContainsFunc(script, func(n string) bool { return o.absentScriptMembers[n] }) ||
		slices.ContainsFunc(actual.Stars[libraryName], func(n string) bool { return o.absentNames[n] }) {
		t.Error("_absent.py lists something that the library has")
	}
}
