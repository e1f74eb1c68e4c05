package listener

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestASeatIsHeldForAMinute(t *testing.T) {
	held, began := seats{byListener: map[client.ObjectKey]map[string]seat{}}, time.Now()
	for _, step := range []struct {
		second  time.Duration
		present map[string]string
		want    string
	}{
		{0, map[string]string{"db-0": "a", "db-1": "b"}, "[] 0s"},
		{600, map[string]string{"db-0": "a"}, "[b] 1m0s"},
		{610, nil, "[a b] 50s"},
		{620, map[string]string{"db-0": "c"}, "[b] 40s"},
		{660, nil, "[c] 1m0s"},
		{720, nil, "[] 0s"},
	} {
		nodes, recheck := held.hold(client.ObjectKey{Name: "db"}, step.present, began.Add(step.second*time.Second))
		slices.Sort(nodes)
		if got := fmt.Sprint(nodes, recheck); got != step.want {
			t.Errorf("at second %d: %s, want %s", step.second, got, step.want)
		}
	}
	if len(held.byListener) > 0 {
		t.Errorf("it still remembers %v", held.byListener)
	}
}
