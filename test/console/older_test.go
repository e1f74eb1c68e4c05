package console

import (
	"strings"
	"testing"

	"howdah.dev/howdah/internal/mpack/mpacktest"
)

func TestAnOlderPackSaysWhetherItCanRun(t *testing.T) {
	r, b := newSite(t)
	sound, broken := mpacktest.NewOlder("1.0+1"), mpacktest.NewOlder("2.0")
	delete(broken, mpacktest.OlderCommon+"package/scripts/server.py")
	broken["search/mpack.json"] = strings.Replace(broken["search/mpack.json"], `"branch"`, `"`+markup+`"`, 1)
	r.Howdah("store", "import", r.Write("sound.tar.gz", string(sound.Archive()))).Succeeds()
	r.Howdah("store", "import", r.Write("broken.tar.gz", string(broken.Archive()))).Succeeds()

	b.open("/store?q=search-ambari")
	b.shows("as root, with Python 3", "It cannot run here")
	r.Equal("the services that can be chosen, and not", []int{b.count(".offer input:enabled"), b.count(".offer input:disabled")}, []int{1, 1})
	b.press("search-ambari.mpack/1.0+1")
	b.shows("A pack from before Ambari 3.1", "is never run")
	b.open("/store/packs/search-ambari.mpack/2.0")
	b.shows("SEARCH cannot run on HOWDAH/1.0", "metainfo.xml:4: package/scripts/server.py is missing", markup)
}
