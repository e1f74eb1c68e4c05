package authoring

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/internal/pyscript"
)

func unpack(t *testing.T, p mpacktest.Older) {
	t.Helper()
	for name, content := range p {
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		write(t, name, content)
	}
}

// verdicts has a line for each obstacle, and one for each service that has none.
func verdicts(summary Summary) (lines []string) {
	for _, service := range summary.Services {
		if service.Runnable {
			lines = append(lines, service.Name+" runs")
		}
		for _, o := range service.Obstacles {
			lines = append(lines, fmt.Sprintf("%s %s %s:%d", service.Name, o.Kind, o.Path, o.Line))
		}
	}
	return lines
}

func TestInspectSaysWhyAServiceCannotRun(t *testing.T) {
	const (
		common, addon = mpacktest.OlderCommon, mpacktest.OlderAddon
		script        = common + "package/scripts/server.py"
		noStack       = "SEARCH missing-stack search/mpack.json:9"
	)
	sound := mpacktest.NewOlder("1.0")
	edited := func(file, old, replacement string) mpacktest.Older {
		return sound.With(file, strings.Replace(sound[file], old, replacement, 1))
	}
	for name, test := range map[string]struct {
		pack mpacktest.Older
		want []string
		bind bool
	}{
		"on the built-in stack": {edited("search/mpack.json", `"HDP", "stack_version": "2.6"`, `"HOWDAH", "stack_version": "1.0"`), []string{"SEARCH runs"}, false},
		"only the stack":        {sound, []string{noStack}, true},
		"Python 2":              {edited(script, "print('up')", "print 'up'"), []string{"SEARCH " + pyscript.KindSyntax + " " + script + ":5", noStack}, true},
		"Python 2 that a child's package replaces": {
			edited(script, "print('up')", "print 'up'").With(addon+"package/scripts/server.py", sound[script]), []string{noStack}, true,
		},
		"a function that is lacking": {
			edited(script, "import Script", "import Script, no_such_function"), []string{"SEARCH " + pyscript.KindLibrary + " " + script + ":1", noStack}, true,
		},
		"another script type": {edited(common+"metainfo.xml", "PYTHON", "SHELL"), []string{"SEARCH not-python " + common + "metainfo.xml:4", noStack}, true},
		"a child's package":   {sound.With(addon+"package/other.py", ""), []string{"SEARCH missing-script " + common + "metainfo.xml:4", noStack}, true},
		"no parent":           {edited(addon+"metainfo.xml", "1.10.3-10", "9"), []string{"SEARCH missing-parent " + addon + "metainfo.xml:2", noStack}, false},
		"a mistake in the parent": {
			sound.With(common+"configuration/search-env.xml", "<configuration>\n<"), []string{"SEARCH mistake " + common + "configuration/search-env.xml:2", noStack}, false,
		},
		"a longer chain": {
			edited(addon+"metainfo.xml", "1.10.3-10", "2.0").With("search/common-services/SEARCH/2.0/metainfo.xml", sound[addon+"metainfo.xml"]), []string{noStack}, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t)
			unpack(t, test.pack)
			summary := inspect(t, "search").Packs[0]
			if diff := cmp.Diff(test.want, verdicts(summary)); diff != "" || (summary.Services[0].Bind != "") != test.bind {
				t.Errorf("%s\n%+v", diff, summary.Services)
			}
		})
	}
}

func TestOlderStacksInheritAndOverlaysAreAddons(t *testing.T) {
	enter(t)
	const active = "<versions><active>true</active></versions>"
	unpack(t, mpacktest.Older{
		"mpack.json":                               `{"name": "s", "version": "1", "artifacts": [{"type": "stack-definitions", "source_dir": "stacks"}]}`,
		"stacks/S/2.3.ECS/metainfo.xml":            "<metainfo/>",
		"stacks/S/2.3.ECS/services/A/metainfo.xml": mpacktest.Metainfo("A", ""),
		"stacks/S/2.4/metainfo.xml":                "<metainfo>" + active + "<extends>2.3.ECS</extends></metainfo>",
		"stacks/T/2/metainfo.xml":                  "<metainfo>" + active + "\n<extends>1</extends></metainfo>",
		"stacks/T/2/services/B/metainfo.xml":       mpacktest.Metainfo("B", ""),
		"stacks/HDP/2.6/services/C/metainfo.xml":   mpacktest.Metainfo("C", ""),
	})
	want := []string{"A runs", "B missing-parent stacks/T/2/metainfo.xml:2", "C missing-stack stacks/HDP/2.6/services/C:0"}
	if diff := cmp.Diff(want, verdicts(inspect(t, ".").Packs[0])); diff != "" {
		t.Error(diff)
	}
}

func TestAnOlderFolderValidatesAndBuilds(t *testing.T) {
	enter(t)
	unpack(t, mpacktest.NewOlder("1.0-SNAPSHOT"))
	validation := validate(t, "search")
	wantFindings(t, validation.Mistakes)
	for _, told := range []string{"no schema_version", "server.pyc", "is never run", "howdah store bind search-ambari.mpack/1.0-SNAPSHOT"} {
		if !strings.Contains(fmt.Sprint(validation.Warnings), told) {
			t.Errorf("%q is not in %v", told, validation.Warnings)
		}
	}
	built, err := Build(t.Context(), Order{Dir: "search", Output: "dist", Bundle: "all"})
	check(t, err)
	if summary := inspect(t, built.Outputs[1].Path).Packs[0]; summary.Digest != built.Outputs[0].Digest || len(summary.SkippedHooks) != 1 {
		t.Errorf("%+v", summary)
	}
}
