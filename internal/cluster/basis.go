package cluster

import (
	"context"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/store"
)

// Move is a service that a plan takes from one definition to another.
type Move struct {
	Service  string
	From, To store.Entry
}

// basis is what a plan depends on in the store. The rest of the store can change, and be
// reserved, without the plan being the worse for it.
type basis struct {
	Stack string
	// Joins means that the cluster is new to the stack, which must therefore stay active.
	Joins bool
	// Touched lists the services that the plan has work for, or whose stored state it changes.
	Touched []string
	// Definitions holds those that the touched services were rendered from. A removal needs none.
	Definitions map[string]store.Entry
}

// chooseDefinitions takes those in effect. One that is published but still reserved, perhaps
// by an operation that is stuck, is not moved to: that would block every apply of the cluster.
func (s *scene) chooseDefinitions(ctx context.Context) (err error) {
	if s.view, err = s.store.Effective(ctx, s.db); err != nil {
		return err
	}
	stack := s.current.Choices.Stack
	for _, service := range s.current.Services {
		if entry, _ := s.view.Entry(stack, service.Name); entry == s.current.Choices.Definitions[service.Name] {
			continue
		}
		reserved := s.store.CheckFree(ctx, stack, service.Name)
		if mpack.CodeOf(reserved) == "" {
			err = reserved
		} else {
			s.warn("%s keeps its definition for now: %v", service.Name, reserved)
			s.view, err = s.view.Keeping(ctx, stack, service.Name, service.Snapshot)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) findBasis(desired *state) basis {
	stack := desired.Choices.Stack
	touched := map[string]bool{}
	for _, w := range p.work {
		touched[w.ref.Service] = true
	}
	topologyChanges := !maps.Equal(p.current.Racks, desired.Racks)
	for _, name := range slices.Concat(sortedKeys(p.current.deployed()), sortedKeys(desired.deployed())) {
		if topologyChanges || !touched[name] && !p.current.agrees(desired, name) {
			touched[name] = true
		}
	}
	definitions := maps.Clone(desired.Choices.Definitions)
	maps.DeleteFunc(definitions, func(name string, _ store.Entry) bool { return !touched[name] })
	return basis{Stack: stack, Joins: stack != p.current.Choices.Stack, Touched: sortedKeys(touched), Definitions: definitions}
}

// agrees compares all that is stored about a service.
func (s *state) agrees(other *state, service string) bool {
	return s.Choices.Definitions[service] == other.Choices.Definitions[service] &&
		slices.Equal(s.Leaving[service], other.Leaving[service]) && sameService(s.service(service), other.service(service))
}

func (p *planner) moves() (moves []Move) {
	for _, service := range p.layout.Services {
		from, applied := p.current.Choices.Definitions[service.Name]
		if to := p.layout.Choices.Definitions[service.Name]; applied && from != to {
			moves = append(moves, Move{Service: service.Name, From: from, To: to})
		}
	}
	return moves
}

// warnOfCaveats covers the packs that the plan brings to the cluster.
func (p *planner) warnOfCaveats(ctx context.Context) error {
	for _, service := range p.layout.Services {
		entry := p.layout.Choices.Definitions[service.Name]
		if entry == p.current.Choices.Definitions[service.Name] {
			continue
		}
		caveat, err := p.store.Caveat(ctx, entry.Pack+"/"+entry.PackVersion)
		if err != nil {
			return err
		}
		if caveat != "" {
			p.warn("%s", caveat)
		}
	}
	return nil
}

// appliedDefinition loads the one that a service runs from, which need no longer be in effect.
func (m *Manager) appliedDefinition(ctx context.Context, current *state, service serviceState) (*pack.Service, error) {
	view, err := m.store.Effective(ctx, m.db)
	if err != nil {
		return nil, err
	}
	stack := current.Choices.Stack
	if entry, _ := view.Entry(stack, service.Name); entry != current.Choices.Definitions[service.Name] {
		if view, err = view.Keeping(ctx, stack, service.Name, service.Snapshot); err != nil {
			return nil, err
		}
	}
	return view.Definition(ctx, stack, service.Name)
}

// requireBasis refuses a plan whose definitions are no longer in effect.
func (m *Manager) requireBasis(ctx context.Context, tx db.Querier, b basis) error {
	view, err := m.store.Effective(ctx, tx)
	if err != nil {
		return err
	}
	if !slices.Contains(view.Stacks(), b.Stack) || b.Joins && !view.Active(b.Stack) {
		return refuse(ErrStale, "the stack %s has been withdrawn in the meantime; try again", b.Stack)
	}
	for _, name := range sortedKeys(b.Definitions) {
		if entry, _ := view.Entry(b.Stack, name); entry != b.Definitions[name] {
			return refuse(ErrStale, "the definition of %s has changed in the meantime; try again", name)
		}
	}
	return nil
}
