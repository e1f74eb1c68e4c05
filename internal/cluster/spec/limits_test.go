package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/cluster/spec"
)

func TestAFileNamesOnlySoManyHosts(t *testing.T) {
	parse := func(hosts, chosen string) string {
		return fmt.Sprint(spec.Parse([]byte("{name: shop, hosts: [" + hosts + "], services: {web: {components: {server: {hosts: [" + chosen + "]}}}}}")).Err())
	}
	const most = `"w[1-100000]",`
	for want, got := range map[string]string{
		"<nil>":                   parse(most, strings.Repeat(most, 19)),
		"at most 100000 hosts":    parse(most+"m1", "m1"),
		"more than 2000000 names": parse(most, strings.Repeat(most, 19)+`"*"`),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
}
