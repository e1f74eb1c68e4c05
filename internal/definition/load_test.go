package definition_test

import (
	"strings"
	"testing"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

func value(text string) string { return tag("value", text) }

var (
	commonX = files{
		"common/X/1/metainfo.xml": serviceXML("X",
			tag("displayName", "Parent"), tag("comment", "Does things"), tag("version", "7"),
			tag("requiredServices", tag("service", "ZOOKEEPER")),
			component("SERVER", master, tag("cardinality", "1"), tag("versionAdvertised", "true"), script("server.py"),
				tag("customCommands", tag("customCommand", tag("name", "DRAIN")), tag("customCommand", tag("name", "RELOAD")))),
			component("AGENT", tag("category", "SLAVE"), tag("cardinality", "ALL")),
			component("OLD", master)),
		"common/X/1/configuration/site.xml": tag("configuration",
			property("content", value(" listen {{port}};\n")),
			property("threads", value("4"), tag("value-attributes", tag("type", "int"), tag("minimum", "1"))),
			property("heap", value("1g"), tag("value-attributes", tag("type", "int"), tag("minimum", "1"))),
			property("password", value("first-secret"), tag("property-type", "PASSWORD")),
			property("old", value("a"))),
		"common/X/1/configuration/legacy.xml": tag("configuration"),
		"common/X/1/package/server.py":        "serve()\n",
	}
	childX = addon(files{
		"metainfo.xml": serviceXML("X", extends("common-services/X/1"), tag("displayName", "Child"), tag("configuration-dir", "conf"),
			tag("excluded-config-types", tag("config-type", "legacy")),
			component("SERVER", tag("cardinality", "1-2"), tag("commandScript", tag("timeout", "90")),
				tag("customCommands", tag("customCommand", tag("name", "DRAIN"), deleted))),
			component("OLD", deleted),
			component("CLI", tag("category", "CLIENT"))),
		"conf/site.xml":    tag("configuration", property("threads", value("8")), property("password", value("second-secret")), property("old", deleted)),
		"conf/zoo.cfg.xml": `<configuration supports_adding_forbidden="true"/>`,
	})
)

func TestAChildInheritsWhatItOmits(t *testing.T) {
	packs := shelf{}
	service := packs.service(t, commonX, childX)
	same(t, &definition.Service{
		Name: "X", Key: "x", DisplayName: "Child", Description: "Does things", Label: "7", Stack: definition.BuiltInStack, Release: "b/1",
		Digest: service.Digest, Requires: []string{"ZOOKEEPER"}, ConfigTypes: []string{"site", "zoo.cfg"}, Scripted: true,
		Components: []definition.Component{
			{Name: "AGENT", Category: "SLAVE", Cardinality: "ALL"},
			{Name: "CLI", Category: "CLIENT", Cardinality: "0+"},
			{Name: "SERVER", Category: "MASTER", Cardinality: "1-2", VersionAdvertised: true},
		},
	}, service)

	loaded, err := service.Load(packs.open)
	if err != nil {
		t.Fatal(err)
	}
	same(t, []string{"x", "Child", "Does things"}, []string{loaded.Name, loaded.DisplayName, loaded.Description})
	same(t, map[string]pack.Use{"zookeeper": {Optional: true, Auto: true}}, loaded.Uses)
	after := []string{"zookeeper"}
	same(t, map[string]pack.Component{
		"agent": {Count: pack.Count{Min: 1}, After: after}, "cli": {After: after}, "server": {Count: pack.Count{Min: 1, Max: 2, Default: []int{1}}, After: after},
	}, loaded.Components)
	same(t, map[string]pack.ConfigType{"zoo.cfg": {}, pack.ClusterEnv: loaded.Config[pack.ClusterEnv], "site": {Open: true, Properties: map[string]pack.Property{
		"content":  {Default: " listen {{port}};\n", Type: pack.TypeContent},
		"threads":  {Default: "8", Type: pack.TypeInt, Min: 1},
		"heap":     {Default: "1g"},
		"password": {Default: "second-secret"},
	}}}, loaded.Config)
	server := loaded.Scripted.Components[0]
	same(t, metainfo.Script{Path: "server.py", Line: 6, TimeoutSeconds: 90}, server.Script)
	same(t, []metainfo.Command{{Name: "RELOAD"}}, server.Commands)

	content := loaded.Config["site"].Properties["content"].Default
	if expanded, err := loaded.Expand(content, nil); err != nil || expanded != content {
		t.Errorf("a default becomes %q, %v", expanded, err)
	}
}

func TestServiceYAMLIsSummedUpInTheSameTerms(t *testing.T) {
	description := serviceYAML("x") + `  one: {count: {min: 1, max: 1}, process: {command: a}}
  some: {count: {max: 3}, process: {command: a}}
  many: {count: {min: 2}, process: {command: a}}
description: Does things
uses: {hdfs: {}, zookeeper: {optional: true}}
config: {site: {}, env: {}}
files: {a: {copy: a.txt}}
`
	packs := shelf{}
	service := packs.service(t, addon(files{"service.yaml": description, "a.txt": "text"}))
	same(t, &definition.Service{
		Name: "X", Key: "x", DisplayName: "X", Description: "Does things", Label: "1", Stack: definition.BuiltInStack, Release: "a/1",
		Digest: service.Digest, Requires: []string{"HDFS"}, ConfigTypes: []string{"env", "site"},
		Components: []definition.Component{
			{Name: "many", Cardinality: "2+"}, {Name: "one", Cardinality: "1"}, {Name: "server", Cardinality: "0+"}, {Name: "some", Cardinality: "0-3"},
		},
	}, service)

	placed := packs.service(t, addon(files{"metainfo.xml": serviceXML("X", extends("common-services/X/5"))}),
		files{"common/X/5/service.yaml": description + "display_name: Ex\nversion: 2.10\n", "common/X/5/a.txt": "text"})
	same(t, []any{"Ex", "2.10", false}, []any{placed.DisplayName, placed.Label, placed.Scripted})
	for _, each := range []*definition.Service{service, placed} {
		if loaded, err := each.Load(packs.open); err != nil || loaded.Scripted != nil || string(loaded.Content("a.txt")) != "text" {
			t.Errorf("got %+v, %v", loaded, err)
		}
	}
}

func TestALabelDefaultsToTheVersionOfWhatHoldsTheService(t *testing.T) {
	tree := definition.Resolve(shelf{}.readAll(t, with(stack1, files{"stacks/S/1/services/Y/service.yaml": serviceYAML("y")}),
		files{"stacks/S/3/metainfo.xml": stackXML(extends("1"))}, extension2), bindings("E/2 on S/3"))
	services := tree.Stacks[stackNamed("S/3")].Services
	same(t, []string{"2", "1"}, []string{services["x"].Label, services["y"].Label})
}

func TestOptionalAndClientOnly(t *testing.T) {
	for cardinality, want := range map[string]bool{"0+": true, "0-1": true, "0": true, "1": false, "10+": false, "1-2": false, "ALL": false} {
		if got := (definition.Component{Cardinality: cardinality}).Optional(); got != want {
			t.Errorf("%s: optional is %t", cardinality, got)
		}
	}
	for categories, want := range map[string]bool{"": false, "CLIENT CLIENT": true, "CLIENT SLAVE": false} {
		var service definition.Service
		for _, category := range strings.Fields(categories) {
			service.Components = append(service.Components, definition.Component{Category: category})
		}
		if got := service.ClientOnly(); got != want {
			t.Errorf("%q: client only is %t", categories, got)
		}
	}
}

func TestADigestFollowsTheFilesThatCount(t *testing.T) {
	digestOf := func(packs ...files) string { return shelf{}.service(t, packs...).Digest }
	base := digestOf(commonX, childX)
	same(t, base, digestOf(with(with(childX, commonX), files{"README": "one archive for both"})))
	for i, original := range []files{commonX, childX} {
		dir := []string{"common/X/1/", "addons/X/1/"}[i]
		for file, content := range with(original, files{dir + "added": "", dir + "package/added": ""}) {
			packs := []files{commonX, childX}
			packs[i] = with(original, files{file: content + "\n"})
			if changed := digestOf(packs...) != base; changed == strings.HasSuffix(file, "/for") {
				t.Errorf("with another %s: the digest's change is %t", file, changed)
			}
		}
	}
	replacing := with(childX, files{"addons/X/1/package/server.py": ""})
	same(t, digestOf(commonX, replacing), digestOf(with(commonX, files{"common/X/1/package/server.py": "unused"}), replacing))

	p, tree := index("a", with(commonX, childX))
	p.Files[0].Executable = true
	outline, err := definition.Read(p, tree)
	if err != nil {
		t.Fatal(err)
	}
	if definition.Resolve([]*definition.Outline{outline}, nil).Stacks[definition.BuiltInStack].Services["x"].Digest == base {
		t.Error("a file's mode does not count")
	}
}

func TestAStacksDigestCoversItsParentsAndNoServices(t *testing.T) {
	digestOf := func(parent files) string {
		return definition.Resolve(shelf{}.readAll(t, parent, stack2), nil).Stacks[stackNamed("S/2")].Digest
	}
	same(t, digestOf(stack1), digestOf(stackWithX))
	for _, file := range []string{"stacks/S/1/hooks/a.py", "stacks/S/1/services/advisor.py"} {
		if digestOf(stack1) == digestOf(with(stack1, files{file: ""})) {
			t.Errorf("%s does not count", file)
		}
	}
}
