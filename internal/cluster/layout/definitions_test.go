package layout_test

import (
	"strings"
	"testing"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/mpack/mpacktest"
)

// worldOfStacks has the inactive OLD/1.0, and NEW/1.0, where web needs a service that scripts would run.
func worldOfStacks(t *testing.T) layout.World {
	base := mpacktest.New("base/1.0").Stack("OLD/1.0").Stack("NEW/1.0").
		File("stacks/OLD/1.0/metainfo.xml", `<metainfo><versions><active>false</active></versions></metainfo>`).
		File("stacks/OLD/1.0/services/WEB/service.yaml", mpacktest.Service("web", "hello")).
		File("stacks/NEW/1.0/services/WEB/service.yaml", mpacktest.Service("web", "hello", "nginx")).
		File("stacks/NEW/1.0/services/NGINX/metainfo.xml", `<metainfo><schemaVersion>2.0</schemaVersion><services><service>
			<name>NGINX</name><version>1.0</version>
			<components><component><name>NGINX_SERVER</name><category>MASTER</category><cardinality>1</cardinality></component></components>
			</service></services></metainfo>`)
	return newWorldWith(t, mpacktest.Store(base), "m1")
}

func wantOnlyMistake(t *testing.T, world layout.World, text string, line int, want string) {
	t.Helper()
	_, err := build(world, text)
	if got := problemsOf(err); len(got) != 1 || got[0].Line != line || !strings.Contains(got[0].Message, want) {
		t.Errorf("%s\n got %v\nwant line %d: %s", text, err, line, want)
	}
}

func TestAServiceThatCannotRunIsRefusedAtItsLine(t *testing.T) {
	const file = "name: c\nhosts: m1\nstack: NEW/1.0\nservices:\n  web: {}\n  nginx: {}\n"
	wantOnlyMistake(t, worldOfStacks(t), file, 6, "cannot run nginx: stacks/NEW/1.0/services/NGINX/metainfo.xml:3: the component NGINX_SERVER has no <commandScript>")
}

func TestAClusterKeepsItsStackWhileItHasServices(t *testing.T) {
	const file = "name: c\nhosts: m1\nstack: OLD/1.0\nservices: {web: {pack: base}}\n"
	world := worldOfStacks(t)
	wantOnlyMistake(t, world, file, 3, "the stack OLD/1.0 is not active")

	world.Previous.Stack = "OLD/1.0"
	apply(t, &world, file)
	wantOnlyMistake(t, world, strings.Replace(file, "OLD", "NEW", 1), 3, "cannot change to NEW/1.0; write `stack: OLD/1.0`")
	wantOnlyMistake(t, world, strings.Replace(file, "stack: OLD/1.0", "", 1), 0, "cannot change to HOWDAH/1.0")

	apply(t, &world, "{name: c, hosts: m1, stack: OLD/1.0, services: {}}")
	if laid := apply(t, &world, "{name: c, hosts: m1, stack: NEW/1.0, services: {}}"); laid.Choices.Stack != "NEW/1.0" {
		t.Errorf("an empty cluster stays on %s", laid.Choices.Stack)
	}
}
