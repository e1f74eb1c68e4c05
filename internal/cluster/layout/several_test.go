package layout_test

import (
	"strings"
	"testing"

	"howdah.dev/howdah/internal/cluster/layout"
)

func TestWhatServesSeveralAppearsWithTheSecond(t *testing.T) {
	world := herdWorld(t)
	alone := apply(t, &world, herdFile("head: h2", "journal: h4 h5 h6"))
	same(t, "the helpers of one head", hostsOf(alone, "watch")+hostsOf(alone, "journal"), "")
	same(t, "the warnings", alone.Warnings[0], "line 8: herd/journal runs only with several of herd/head, so it has no instances")
	wantOnlyMistake(t, world, herdFile("head: h2", "journal: h4 h5 h9"), 8, "no host h9")

	both := apply(t, &world, herdFile("head: h1 h2"))
	same(t, "the journals keep out of the heads' way", hostsOf(both, "journal"), "h3 h4 h5")
	same(t, "the watches", hostsOf(both, "watch"), "h2 h1")
	wantOnlyMistake(t, world, herdFile("head: h1 h2", "journal: h3"), 8, "it needs at least 3")
}

func TestWhatIsBesideAnotherFollowsItsHostsAndIDs(t *testing.T) {
	world := herdWorld(t)
	apply(t, &world, herdFile("head: h1 h2"))
	moved := apply(t, &world, herdFile("head: h2 h6"))
	same(t, "the hosts", hostsOf(moved, "watch"), "h2 h6")
	same(t, "the IDs", moved.Choices.IDs["herd/watch"], []string{"h1", "h2", "h6"})
	wantOnlyMistake(t, world, herdFile("head: h2 h6", "watch: h2 h6"), 8, "runs beside each instance of herd/head, and cannot be placed by itself")
	wantOnlyMistake(t, world, herdFile("head: h1 h2 h3 h4"), 7, "its pack allows at most 3")
}

func TestAHostInMaintenanceIsChosenLast(t *testing.T) {
	world := herdWorld(t)
	world.Maintenance = map[string]bool{"h3": true, "h4": true}
	same(t, "the journals", hostsOf(apply(t, &world, herdFile("head: h1 h2")), "journal"), "h5 h6 h1")
}

func TestAUseThatOnlySeveralNeed(t *testing.T) {
	world := herdWorld(t)
	without := func(heads string) string { return strings.Replace(herdFile("head: "+heads), ensemble, "\n", 1) }
	alone := apply(t, new(world), without("h1"))
	same(t, "what one head reads", fileOf(t, alone, "head@h1", "znode"), "")
	same(t, "its claims", len(alone.Choices.Claims), 0)
	wantOnlyMistake(t, world, without("h1 h2"), 7, "herd/head needs zookeeper to run on 2 hosts; add `zookeeper: {}` to the services")
	wantOnlyMistake(t, world, without("h1 h2")+"    uses: {zookeeper: absent}\n", 8, `this cluster has no record "absent"`)
}

func TestAUseClaimsAPartOfItsProviderAndKeepsIt(t *testing.T) {
	world := herdWorld(t)
	laid := apply(t, &world, herdFile("head: h1"))
	claim := laid.Choices.Claims["herd-znode"]
	same(t, "the claim", claim, layout.Claim{ID: claim.ID, Type: "znode", Provider: "c/zookeeper", Owner: "herd"})
	own := "zk:2181/znode-" + claim.ID
	same(t, "what the head reads", fileOf(t, laid, "head@h1", "znode"), own)

	// The app is bound before the herd.
	laid = apply(t, &world, herdFile("head: h1 h2")+"  app: {uses: {zookeeper: herd-znode}}\n")
	same(t, "what a new head reads", fileOf(t, laid, "head@h2", "znode"), own)
	same(t, "what the app reads", service(laid, "app").Input.Records["zookeeper"]["ZOOKEEPER"], own)
}

func TestAClaimOfTheFileTakesThePlaceOfAUsesOwn(t *testing.T) {
	world := herdWorld(t)
	laid := apply(t, new(world), herdFile("head: h1")+"    uses: {zookeeper: mine}\nclaims: {mine: {znode: zookeeper}}\n")
	same(t, "the claims", len(laid.Choices.Claims), 1)
	same(t, "what the head reads", fileOf(t, laid, "head@h1", "znode"), "zk:2181/znode-"+laid.Choices.Claims["mine"].ID)

	wantOnlyMistake(t, world, herdFile("head: h1")+"claims: {herd-znode: {znode: zookeeper}}\n", 8, "give it to herd with `uses: {zookeeper: herd-znode}`")
	wantOnlyMistake(t, world, strings.Replace(herdFile("head: h1"), "records: {", "records: {herd-znode: {A: b}, ", 1), 3, "rename this record")
}
