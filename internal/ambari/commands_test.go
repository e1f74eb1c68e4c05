package ambari

import (
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/pack"
)

func TestACommandIsItsComponents(t *testing.T) {
	offered := []client.Command{
		{Name: "MASTER.FLUSH", Component: "master"}, {Name: "WORKER.FLUSH", Component: "worker"},
		{Name: "WIPE", Component: "master"}, {Name: "BALANCE", Component: "master", Anywhere: true},
	}
	definition := &pack.Service{Name: "store"}
	master, worker := instance{client.Instance{Component: "master"}, definition}, instance{client.Instance{Component: "worker"}, definition}
	for _, c := range []struct {
		asked  string
		chosen []instance
		// want is empty for a refusal.
		want, on string
	}{
		{"FLUSH", []instance{worker}, "WORKER.FLUSH", "worker"},
		{"FLUSH", []instance{master, worker}, "", ""},
		{"WIPE", []instance{worker}, "", ""},
		{"WIPE", []instance{worker, master}, "WIPE", "master"},
		{"BALANCE", []instance{worker}, "BALANCE", "worker"},
	} {
		name, on, err := commandFor(offered, c.asked, c.chosen)
		if name != c.want || (err != nil) != (c.want == "") || err == nil && (len(on) != 1 || on[0].Component != c.on) {
			t.Errorf("%s of %v is %q of %v (%v), want %q of %s", c.asked, c.chosen, name, on, err, c.want, c.on)
		}
	}
}
