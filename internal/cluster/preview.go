package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/wire"
)

// preview is what a cluster would be if its newest version were applied now.
type preview struct {
	// basis is the digest of all that it was made from, but for the imports.
	basis     string
	imports   map[string]string
	instances map[render.Ref]placed
	added     []string
}

func previewOf(s *state, basis string) *preview {
	p := &preview{basis: basis, imports: s.Imports, instances: map[render.Ref]placed{}}
	for _, service := range s.Services {
		for _, instance := range service.Instances {
			p.instances[instance.Ref] = instance
		}
	}
	return p
}

// preview renders only if something has changed since the last apply, and then only once.
// If the newest version cannot be laid out, it gives what was applied, and a notice.
// A hurried caller gets errUnderWay in the place of a long wait.
func (m *Manager) preview(ctx context.Context, current *glance, saved int64, view *store.View, hurried bool) (_ *preview, notice string, err error) {
	facts := current.facts(m.fleet)
	known, basis := current.applied(), digest.OfJSON([]any{current.Revision, saved, view.Snapshot(), facts})
	usable := saved == current.Version && facts == current.Facts
	for name, entry := range current.Choices.Definitions {
		// A service that has lost its definition has a notice of its own.
		if effective, found := view.Entry(current.Choices.Stack, name); found && effective != entry {
			usable = false
		}
	}
	if cached, found := m.previews.Load(current.Name); found && cached.(*preview).basis == basis {
		known, usable = cached.(*preview), true
	}
	if usable && len(known.imports) > 0 {
		all, err := m.glancedClusters(ctx)
		if err != nil {
			return nil, "", err
		}
		usable = all.changedImport(known.imports, m.claimers) == ""
	}
	if usable {
		return known, "", nil
	}
	if hurried {
		return m.previewAside(ctx, current, basis)
	}
	return m.renderPreview(ctx, current, basis)
}

// patienceOfPages is enough to render some hundred instances.
const patienceOfPages = 60 * time.Millisecond

var errUnderWay = errors.New("it is being rendered")

// rendering is a preview that is made in the background. Its results are set once done is closed.
type rendering struct {
	basis   string
	done    chan struct{}
	preview *preview
	notice  string
	err     error
}

// previewAside has one rendering of a cluster run at a time. Its result goes to the first who comes for it.
func (m *Manager) previewAside(ctx context.Context, current *glance, basis string) (*preview, string, error) {
	found, joined := m.renderings.LoadOrStore(current.Name, &rendering{basis: basis, done: make(chan struct{})})
	r := found.(*rendering)
	if !joined {
		go func() {
			defer close(r.done)
			r.preview, r.notice, r.err = m.renderPreview(context.WithoutCancel(ctx), current, basis)
		}()
	}
	select {
	case <-r.done:
		if m.renderings.CompareAndDelete(current.Name, r); r.basis != basis {
			return m.previewAside(ctx, current, basis)
		}
		return r.preview, r.notice, r.err
	case <-time.After(patienceOfPages):
		return current.applied(), "", errUnderWay
	}
}

func (m *Manager) renderPreview(ctx context.Context, current *glance, basis string) (*preview, string, error) {
	s, err := m.savedScene(ctx, current.Name)
	if err = unusable(current.Name, err); errors.Is(err, ErrConflict) {
		return current.applied(), err.Error(), nil
	} else if err != nil {
		return nil, "", err
	}
	fresh := previewOf(s.desired(), basis)
	fresh.added = fresh.additions(current)
	m.previews.Store(current.Name, fresh)
	return fresh, "", nil
}

func (s *state) factsDigest(hosts map[string]fleet.Host) string {
	facts := map[string]wire.Facts{}
	for name := range s.Racks {
		facts[name] = hosts[name].Facts
	}
	return digest.OfJSON(facts)
}

// additions names the instances that a cluster does not have yet, as SERVICE/COMPONENT@HOST.
func (p *preview) additions(current *glance) (names []string) {
	present := current.applied().instances
	for ref := range p.instances {
		if _, has := present[ref]; !has {
			names = append(names, keyOf(ref)+"@"+ref.Host)
		}
	}
	slices.Sort(names)
	return names
}
