package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
)

// DefaultStack is the stack of the built-in packs.
const DefaultStack = "HOWDAH/1.0"

// Entry identifies the definition of a service. Clusters store it, so its JSON form may only gain fields.
type Entry struct {
	// Service is its key in a cluster file.
	Service     string `json:"service"`
	Pack        string `json:"pack"`
	PackVersion string `json:"pack_version"`
	Label       string `json:"label"`
	Digest      string `json:"digest"`
	Scripted    bool   `json:"scripted,omitempty"`
}

// View is one snapshot, as clusters see it. It never changes. Stacks are named as NAME/VERSION.
type View struct {
	store    *Store
	snapshot string
	tree     *definition.Tree
}

// Effective returns the snapshot in effect. Inside a transaction, pass that.
func (s *Store) Effective(ctx context.Context, q db.Querier) (*View, error) {
	now, err := s.current(ctx, q)
	if err != nil {
		return nil, err
	}
	return s.view(ctx, q, now)
}

func (s *Store) view(ctx context.Context, q db.Querier, st *state) (*View, error) {
	if cached := s.effective.Load(); cached != nil && cached.snapshot == st.snapshot {
		return cached, nil
	}
	v, err := s.resolve(ctx, q, st)
	if err == nil {
		s.effective.Store(v)
	}
	return v, err
}

func (s *Store) resolve(ctx context.Context, q db.Querier, st *state) (*View, error) {
	active, err := s.archivesOf(ctx, q, st, st.active())
	if err != nil {
		return nil, err
	}
	return &View{store: s, snapshot: st.snapshot, tree: definition.Resolve(outlines(active), st.bindings)}, nil
}

// Keeping returns the view with one service as an earlier snapshot had it, if that had it at all.
func (v *View) Keeping(ctx context.Context, stack, service, snapshot string) (*View, error) {
	switches := v.store.latest.Load().switches()
	index := slices.IndexFunc(switches, func(p publication) bool { return p.snapshot == snapshot })
	if index < 0 {
		return v, nil
	}
	earlier, err := v.store.resolve(ctx, v.store.db, v.store.latest.Load().at(switches[index].revision))
	if err != nil {
		return nil, err
	}
	kept, mixed := earlier.stack(stack).Services[service], *v.stack(stack)
	if kept == nil || mixed.Services == nil {
		return v, nil
	}
	mixed.Services = maps.Clone(mixed.Services)
	mixed.Services[service] = kept
	tree := &definition.Tree{Stacks: maps.Clone(v.tree.Stacks)}
	tree.Stacks[mixed.Stack] = &mixed
	return &View{store: v.store, snapshot: v.snapshot, tree: tree}, nil
}

// Snapshot returns the ID.
func (v *View) Snapshot() string { return v.snapshot }

// Stacks lists them all, active or not.
func (v *View) Stacks() (names []string) {
	for _, stack := range sortedStacks(v.tree) {
		names = append(names, stack.String())
	}
	return names
}

// stack gives an empty one for a name that it does not know.
func (v *View) stack(name string) *definition.Stack {
	parsed, _ := mpack.ParseStack(name)
	if stack := v.tree.Stacks[parsed]; stack != nil {
		return stack
	}
	return &definition.Stack{}
}

// Active reports whether a new cluster can use a stack.
func (v *View) Active(stack string) bool { return v.stack(stack).Active }

// Entries lists the services of a stack in order.
func (v *View) Entries(stack string) (entries []Entry) {
	services := v.stack(stack).Services
	for _, key := range sortedKeys(services) {
		entries = append(entries, entryOf(services[key]))
	}
	return entries
}

// Entry finds one service of a stack.
func (v *View) Entry(stack, service string) (Entry, bool) {
	if found := v.stack(stack).Services[service]; found != nil {
		return entryOf(found), true
	}
	return Entry{}, false
}

func entryOf(service *definition.Service) Entry {
	name, version, _ := mpack.SplitID(service.Release)
	return Entry{Service: service.Key, Pack: name, PackVersion: version, Label: service.Label, Digest: service.Digest, Scripted: service.Scripted}
}

// Definition loads a service. It uses the database, so it must not be called inside a transaction.
func (v *View) Definition(ctx context.Context, stack, service string) (*pack.Service, error) {
	found := v.stack(stack).Services[service]
	if found == nil {
		return nil, mpack.Errorf(mpack.NotFound, "the stack %s has no service %q", stack, service)
	}
	key := found.Digest
	if found.Scripted {
		// Its model also names the archive that has its scripts, and takes in files of its stack.
		key += " " + found.Release + " " + v.stack(stack).Digest
	}
	if cached, loaded := v.store.definitions.Load(key); loaded {
		return cached.(*pack.Service), nil
	}
	loaded, err := found.LoadOn(v.stack(stack), v.store.opener(ctx, nil))
	if err != nil {
		return nil, err
	}
	v.store.definitions.Store(key, loaded)
	return loaded, nil
}

// Explain says why a service is not in effect, or returns "" if the store has never heard of it.
func (v *View) Explain(ctx context.Context, stack, service string) string {
	offerings, err := v.store.available(ctx, v.store.latest.Load())
	if err != nil {
		return "" // it is only advice
	}
	explanation := ""
	for _, o := range offerings {
		if o.problem != nil && explanation == "" && o.archive.mentions(service) {
			explanation = fmt.Sprintf("the pack %s is unavailable: %v", o.archive.ID(), o.problem)
		}
		for _, offered := range o.offers {
			if offered.Key == service && offered.Stack.String() == stack {
				return fmt.Sprintf("it is imported but not enabled; run `howdah store enable %s`", service)
			} else if offered.Key == service {
				explanation = fmt.Sprintf("%s offers it on the stack %s, and the cluster is on %s", o.archive.ID(), offered.Stack, stack)
			}
		}
	}
	return explanation
}

// mentions reports whether the pack has a directory for a service, whether or not that loads.
func (a *archive) mentions(service string) bool {
	for _, contribution := range a.Contributions() {
		if strings.HasSuffix(strings.ToLower(contribution.LogicalIdentity), "/services/"+service) {
			return true
		}
	}
	return false
}
