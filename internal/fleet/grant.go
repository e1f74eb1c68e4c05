package fleet

import (
	"net/http"
	"slices"
	"time"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// downloadsOf lists the digests that an agent can need for a task.
func downloadsOf(task *wire.Task) (digests []string) {
	add := func(instance *render.Instance) {
		for _, file := range instance.Files {
			digests = append(digests, file.Digest)
		}
	}
	switch {
	case task.Configure != nil:
		add(task.Configure)
	case task.Inspect != nil:
		for i := range task.Inspect.Instances {
			add(&task.Inspect.Instances[i].Instance)
		}
	case task.Install != nil && task.Install.Archive != nil:
		digests = append(digests, task.Install.Archive.Digest)
	}
	return digests
}

// granted answers the request itself unless a task that is under way on its host names the digest.
// It waits a while for one, as an agent works on through a restart of the server.
func (f *Fleet) granted(w http.ResponseWriter, r *http.Request, digest string) bool {
	id := identityOf(r)
	changed, stop := f.watch(id.Name)
	defer stop()
	giveUp := time.After(f.timing.grantWait)
	for {
		f.mu.Lock()
		m, err := f.memberFor(id)
		named := err == nil && slices.ContainsFunc(m.calls, func(c *call) bool { return slices.Contains(c.downloads, digest) })
		f.mu.Unlock()
		if named {
			return true
		}
		select {
		case <-changed:
		case <-giveUp:
			f.log.Warn("download refused", "host", id.Name, "digest", digest)
			http.Error(w, "no task of this host names "+digest, http.StatusForbidden)
			return false
		case <-r.Context().Done():
			http.Error(w, "the server is shutting down", http.StatusServiceUnavailable)
			return false
		}
	}
}
