package authoring

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
)

func inspect(t *testing.T, path string) Inspection {
	t.Helper()
	inspection, err := Inspect(t.Context(), path)
	check(t, err)
	if encoded, _ := json.Marshal(inspection); strings.Contains(string(encoded), "null") {
		t.Errorf("a list is null: %s", encoded)
	}
	return inspection
}

func TestAFolderAndItsArchiveLookAlike(t *testing.T) {
	enterWithHello(t)
	built := build(t, Order{Dir: "hello", Output: "dist"})[0]
	folder := inspect(t, "hello")
	if diff := cmp.Diff(folder, inspect(t, built.Path)); diff != "" || !folder.Single || folder.Packs[0].Digest != built.Digest {
		t.Errorf("%+v\n%s", folder, diff)
	}
	want := []Service{{
		Name: "HELLO", Description: "A small web service", Label: "1.0", Format: "service.yaml", Stacks: []mpack.Stack{definition.BuiltInStack},
		Components: []definition.Component{{Name: "server", Cardinality: "1+"}}, ConfigTypes: []string{"site"}, Requires: []string{},
		Directory: "services/HELLO/1.0", Runnable: true, Obstacles: []Obstacle{},
	}}
	if diff := cmp.Diff(want, folder.Packs[0].Services); diff != "" {
		t.Error(diff)
	}
}

func TestInspectListsCommandsAndClientPrograms(t *testing.T) {
	enterWithHello(t)
	edit(t, helloDir+"service.yaml", "\ncheck:", `
commands: {FLUSH: {on: server, title: flush, run: {command: flush}}, DUMP: {on: server, title: dump, run: {command: dump}}}
client: {programs: {fetch: {command: fetch}}}
check:`)
	service := inspect(t, "hello").Packs[0].Services[0]
	if diff := cmp.Diff([][]string{{"DUMP", "FLUSH"}, {"fetch"}}, [][]string{service.Commands, service.Programs}); diff != "" {
		t.Error(diff)
	}
}

func TestInspectABundle(t *testing.T) {
	// The service inherits all that it has, and its stack is not in the bundle.
	enterWith(t, mpacktest.Store(base(), scripted("BIGTOP/3.3.0", "<version>1.27</version>"+extendsWeb).Needs(needsBase)))
	built := build(t, Order{Dir: "store", All: true, Output: "dist", Bundle: "all"})[2]
	inspection := inspect(t, built.Path)
	if inspection.Single || inspection.BundleDigest != built.Digest || len(inspection.Packs) != 2 {
		t.Fatalf("%+v", inspection)
	}
	want := Service{
		Name: "WEB", Label: "1.0", Format: "metainfo.xml", Stacks: []mpack.Stack{}, ConfigTypes: []string{"web-env"}, Requires: []string{"ZOOKEEPER"},
		Components: []definition.Component{{Name: "WEB_SERVER", Category: "MASTER", Cardinality: "1"}},
	}
	verdict := cmpopts.IgnoreFields(Service{}, "Directory", "Obstacles")
	if diff := cmp.Diff([]Service{want}, inspection.Packs[0].Services, verdict); diff != "" {
		t.Error(diff)
	}
	want.Name, want.Label, want.Stacks = "NGINX", "1.27", []mpack.Stack{{Name: "BIGTOP", Version: "3.3.0"}}
	if diff := cmp.Diff([]Service{want}, inspection.Packs[1].Services, verdict); diff != "" {
		t.Error(diff)
	}
	wantFindings(t, inspection.Packs[1].Warnings, "dist/all.bundle.tar.gz/nginx-1.0/mpack.json||BIGTOP/3.3.0")
}

func TestInspectWhatIsBroken(t *testing.T) {
	enterWithHello(t)
	edit(t, helloDir+"service.yaml", "on: server", "on: sever")
	inspection := inspect(t, "hello")
	wantFindings(t, inspection.Refusals)
	wantFindings(t, inspection.Packs[0].Problems, helloDir+"service.yaml|sever|unknown component")
	if services := inspection.Packs[0].Services; len(services) != 1 || services[0].Name != "HELLO" || len(services[0].Stacks) != 0 {
		t.Errorf("the services are %+v", services)
	}

	edit(t, "hello/mpack.json", "full-release", "half")
	wantFindings(t, inspect(t, "hello").Refusals, "hello/mpack.json|half|full-release")
}
