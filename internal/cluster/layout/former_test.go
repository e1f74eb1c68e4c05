package layout_test

import (
	"strings"
	"testing"
)

func TestFormerHostsAreListedUntilTheyReturn(t *testing.T) {
	world := herdWorld(t)
	gone := func(text string) string { return fileOf(t, apply(t, &world, text), "head@h1", "gone") }
	same(t, "at first", gone(herdFile("head: h1", "hand: h4 h5 h6")), "")
	same(t, "once two have left", gone(herdFile("head: h1", "hand: h4")), "h5=h5.example h6=h6.example ")

	delete(world.Facts, "h6")
	same(t, "once one has returned, and the other is no host", gone(strings.Replace(herdFile("head: h1", "hand: h4 h5"), "1-6", "1-5", 1)), "h6=h6.example ")
}

func TestAFormerAddressThatHasPassedToAMemberIsNotListed(t *testing.T) {
	world := herdWorld(t)
	apply(t, &world, herdFile("head: h1", "hand: h5"))
	successor := world.Facts["h6"]
	successor.CanonicalName = "H5.example"
	world.Facts["h6"] = successor
	same(t, "the list", fileOf(t, apply(t, &world, herdFile("head: h1", "hand: h6")), "head@h1", "gone"), "")
}
