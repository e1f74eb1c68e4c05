package layout_test

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/store/storetest"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/zookeeper"
	"howdah.dev/howdah/packs"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatal(args ...any)
}

const agentDir = "/var/lib/howdah"

// newWorld offers the built-in packs, on hosts of 64 GiB whose names may hold ranges.
func newWorld(t testing.TB, hosts ...string) layout.World {
	t.Helper()
	return newWorldWith(t, packs.BuiltIn(), hosts...)
}

func newWorldWith(t testing.TB, builtIn fs.FS, hosts ...string) layout.World {
	t.Helper()
	database, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "howdah.db"))
	must(t, err)
	t.Cleanup(func() { must(t, database.Close()) })
	world := layout.World{Facts: map[string]wire.Facts{}, Claimers: discovery.Claimers{"znode": zookeeper.Znodes}}
	world.Lookup = func(name discovery.Name) (layout.Published, error) {
		return layout.Published{}, fmt.Errorf("there is no cluster %q", name.Cluster)
	}
	world.View, err = storetest.Open(t, database, builtIn).Effective(t.Context(), database)
	must(t, err)
	for _, pattern := range hosts {
		names, err := hostrange.Expand(pattern)
		must(t, err)
		for _, name := range names {
			number := len(world.Facts) + 1
			world.Facts[name] = wire.Facts{
				Address: name + ".example", CanonicalName: name + ".example", IP: fmt.Sprintf("10.0.%d.%d", number/256, number%256),
				CPUs: 16, MemoryMB: 65536, DataDir: agentDir, Java: []wire.Java{{Home: "/jre", Major: 17}},
			}
		}
	}
	return world
}

func setMemory(world layout.World, host string, megabytes int) {
	facts := world.Facts[host]
	facts.MemoryMB = megabytes
	world.Facts[host] = facts
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(world layout.World, text string) (*layout.Layout, error) {
	return layout.Build(context.Background(), spec.Parse([]byte(text)), world)
}

// apply lays a file out, and stores its choices in the world as a server would.
func apply(t failer, world *layout.World, text string) *layout.Layout {
	t.Helper()
	laid, err := build(*world, text)
	must(t, err)
	world.Previous, world.Occupied, world.Secrets = viaJSON(t, laid.Choices), len(laid.Services) > 0, laid.Secrets
	return laid
}

func viaJSON[T any](t failer, sent T) (received T) {
	t.Helper()
	content, err := json.Marshal(sent)
	must(t, err)
	must(t, json.Unmarshal(content, &received))
	return received
}

// instances returns a layout's by "component@host".
func instances(laid *layout.Layout) map[string]*render.Instance {
	all := map[string]*render.Instance{}
	for _, service := range laid.Services {
		for i, instance := range service.Instances {
			all[instance.Component+"@"+instance.Host] = &service.Instances[i]
		}
	}
	return all
}

// stale lists the instances of before that would have to restart.
func stale(before, after *layout.Layout) []string {
	var names []string
	next := instances(after)
	for name, instance := range instances(before) {
		if next[name] == nil || next[name].RestartDigest() != instance.RestartDigest() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func service(laid *layout.Layout, name string) *layout.Service {
	return laid.Services[slices.IndexFunc(laid.Services, func(s *layout.Service) bool { return s.Name == name })]
}

func fileOf(t failer, laid *layout.Layout, name, path string) string {
	t.Helper()
	instance := instances(laid)[name]
	for _, file := range instance.Files {
		if file.Path == path {
			return string(service(laid, instance.Service).Files[file.Digest])
		}
	}
	t.Fatal(name, "has no", path)
	return ""
}

func properties(t failer, content string) map[string]string {
	t.Helper()
	var file struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	must(t, xml.Unmarshal([]byte(content), &file))
	values := map[string]string{}
	for _, property := range file.Properties {
		values[property.Name] = property.Value
	}
	return values
}
