package instance

import (
	"fmt"
	"path/filepath"
	"strings"

	"howdah.dev/howdah/internal/agent/datadir"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/wire"
)

// Purge deletes the data of an instance that has been removed.
func (h *Host) Purge(ask wire.Purge, progress Progress) (note string, err error) {
	if h.find(ask.Ref) != nil {
		return "", fmt.Errorf("refusing to purge %s: it is still configured on this host", ask.Ref)
	}
	own := "/" + ask.Cluster + "/" + ask.Service + "/" + ask.Component
	for _, d := range ask.Data {
		if !filepath.IsAbs(d.Path) || filepath.Clean(d.Path) != d.Path || !strings.HasSuffix(d.Path, own) {
			return "", fmt.Errorf("refusing to purge %s: it is not a directory that Howdah made for %s", d.Path, ask.Ref)
		}
		for _, s := range h.all() {
			for _, used := range s.snapshot().Instance.Data {
				if safedir.Within(used.Path, d.Path) {
					return "", fmt.Errorf("refusing to purge %s: %s keeps its data there", d.Path, s.ref)
				}
			}
		}
	}
	for _, d := range ask.Data {
		progress.say("deleting " + d.Path)
		if err := datadir.Purge(d); err != nil {
			return "", err
		}
	}
	return "deleted", nil
}
