package fleet

import (
	"maps"
	"slices"
	"time"
)

// viewLife is how far a view's LastSeen can lag. Any other change ends the view at once.
const viewLife = time.Second

// view is every host at one moment. Its readers share it.
type view struct {
	made  time.Time
	hosts map[string]Host
}

func (f *Fleet) currentView() *view {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.view
	if last != nil && !f.viewEnded && time.Since(last.made) < viewLife && len(last.hosts) == len(f.members) {
		return last
	}
	hosts := make(map[string]Host, len(f.members))
	for name, m := range f.members {
		hosts[name] = m.Host
	}
	f.view, f.viewEnded = &view{made: time.Now(), hosts: hosts}, false
	return f.view
}

// ByName returns every host, for a caller that edits neither the map nor any slice in it.
func (f *Fleet) ByName() map[string]Host { return f.currentView().hosts }

// InOrder is ByName with the names, sorted.
func (f *Fleet) InOrder() (names []string, hosts map[string]Host) {
	hosts = f.ByName()
	if last := f.names.Load(); last != nil && len(*last) == len(hosts) && !slices.ContainsFunc(*last, func(name string) bool { _, has := hosts[name]; return !has }) {
		return *last, hosts
	}
	names = slices.Sorted(maps.Keys(hosts))
	f.names.Store(&names)
	return names, hosts
}
