package layout_test

import (
	"strings"
	"testing"
)

func TestAChangeOfHostsMayCostNeitherDataNorAMajority(t *testing.T) {
	const heads, inSteps = "head: h1 h2", "keeps its majority only if it gains and loses at most one host at a time"
	fresh := herdWorld(t)
	for name, c := range map[string]struct {
		// The last component of after is the one that is refused.
		before, after string
		empty, alone  bool
		refusal       string
	}{
		"a fixed one moves":           {before: "safe: h1", after: "safe: h2", refusal: "its pack has no way to move it"},
		"a fixed one without data":    {before: "safe: h1", after: "safe: h2", empty: true},
		"one head is replaced":        {before: heads, after: "head: h2 h3"},
		"all heads are replaced":      {before: heads, after: "head: h3 h4", refusal: "keep a host until they have joined"},
		"heads without data":          {before: heads, after: "head: h3 h4", empty: true},
		"back to one head":            {before: heads, after: "head: h1", refusal: "to give up h2, name another host in its place"},
		"back before it had a peer":   {before: heads, after: "head: h1", alone: true},
		"one journal is replaced":     {before: heads + ", journal: h1 h2 h3", after: heads + ", journal: h1 h2 h4"},
		"two journals are replaced":   {before: heads + ", journal: h1 h2 h3", after: heads + ", journal: h1 h4 h5", refusal: inSteps},
		"two journals are added":      {before: heads + ", journal: h1 h2 h3", after: heads + ", journal: h1 h2 h3 h4 h5", refusal: "adds h4, h5 and takes away no host"},
		"journals that nothing needs": {before: heads + ", journal: h1 h2 h3", after: heads + ", journal: h4 h5 h6", alone: true},
		"voters join one by one":      {before: "voter: h1", after: "voter: h1 h2 h3 h4 h5"},
	} {
		t.Run(name, func(t *testing.T) {
			world, after := fresh, strings.Split(c.after, ", ")
			apply(t, &world, herdFile(strings.Split(c.before, ", ")...))
			world.Initialised = map[string]bool{"herd/head": !c.empty, "herd/safe": !c.empty}
			world.Alone = map[string]bool{"herd/head": c.alone}
			if c.refusal == "" {
				apply(t, &world, herdFile(after...))
			} else {
				wantOnlyMistake(t, world, herdFile(after...), 6+len(after), c.refusal)
			}
		})
	}
}

func TestAnEvenQuorumIsWarnedOf(t *testing.T) {
	world := herdWorld(t)
	for voters, warned := range map[string]bool{"h1": false, "h1 h2": true, "h1 h2 h3": false, "h1 h2 h3 h4": true} {
		warnings := strings.Join(apply(t, new(world), herdFile("voter: "+voters)).Warnings, "\n")
		same(t, "a warning of "+voters, strings.Contains(warnings, "an odd count is better"), warned)
	}
}
