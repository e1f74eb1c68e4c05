package render_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/render"
)

func TestTheNumberOfProcessorsChangesNoResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	described := strings.NewReplacer(
		"    site.xml: {format: xml, config: site}", "    site.xml: {format: xml, config: site, settings: [own]}",
		"components:", `settings: {own: {values: {host: '{{.Host.Name}}', size: '{{.Int "env/word"}}'}}}`+"\ncomponents:",
	).Replace(description)
	in := input(load(t, described), render.Config{"env": {"word": "1"}})
	members := make([]render.Member, 403)
	for i := range members {
		members[i] = render.Member{ID: i + 1, Host: render.Host{Name: fmt.Sprint("h", i)}, JavaHome: "/jre"}
	}
	members[402].Overrides = render.Config{"site": {"host": "mine"}}
	in.Members["server"] = members

	runtime.GOMAXPROCS(1)
	alone := renderAll(t, in)
	same(t, []render.Conflict{{ConfigType: "site", Key: "host"}}, alone.Conflicts)
	runtime.GOMAXPROCS(4)
	same(t, alone, renderAll(t, in))

	for _, broken := range []int{390, 150} {
		members[broken].Overrides = render.Config{"env": {"word": "no number"}}
		if _, err := render.Service(in); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("@h%d:", broken)) {
			t.Errorf("the first failure is that of h%d, and not %v", broken, err)
		}
	}
}
