package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
)

// digested is an instance's summary. It comes with the instance's JSON if that is new, and so will be stored.
type digested struct {
	placed
	body []byte
}

// digestInstance takes the other digests from a recorded instance with the same Digest, which covers them.
func digestInstance(instance *render.Instance, recorded map[string]*placed) digested {
	summary := digested{placed: placed{Ref: instance.Ref, Ports: instance.Ports}}
	digest.WithJSON(instance, func(body []byte, sum string) {
		if summary.Digest = sum; recorded[sum] == nil {
			summary.body = bytes.Clone(body)
		}
	})
	if same := recorded[summary.Digest]; same != nil {
		summary.RestartDigest, summary.ReloadDigest = same.RestartDigest, same.ReloadDigest
	} else {
		summary.RestartDigest, summary.ReloadDigest = instance.RestartDigest(), instance.ReloadDigest()
	}
	return summary
}

// summaryOf is digestInstance. Digests are much of a plan's work, so those of a layout are made only once.
func (s *scene) summaryOf(instance *render.Instance) digested {
	if s.summaries == nil {
		s.summaries = s.digestLayout()
	}
	if known := s.summaries[instance]; known != nil {
		return *known
	}
	return digestInstance(instance, nil)
}

func (s *scene) digestLayout() map[*render.Instance]*digested {
	var all []*render.Instance
	for _, service := range s.layout.Services {
		for i := range service.Instances {
			all = append(all, &service.Instances[i])
		}
	}
	recorded := make(map[string]*placed, len(all))
	for _, service := range s.current.Services {
		for i := range service.Instances {
			recorded[service.Instances[i].Digest] = &service.Instances[i]
		}
	}
	summaries := make([]digested, len(all))
	inParallel(len(all), func(i int) { summaries[i] = digestInstance(all[i], recorded) })
	byInstance := make(map[*render.Instance]*digested, len(all))
	for i := range all {
		byInstance[all[i]] = &summaries[i]
	}
	return byInstance
}

// loadInstances returns nil for each digest that the server does not have.
func loadInstances(ctx context.Context, q db.Querier, digests []string) ([]*render.Instance, error) {
	bodies, err := db.Blobs(ctx, q, digests)
	if err != nil {
		return nil, fmt.Errorf("cannot load instances: %w", err)
	}
	instances, failures := make([]*render.Instance, len(digests)), make([]error, len(digests))
	inParallel(len(digests), func(i int) {
		if body, found := bodies[digests[i]]; found {
			failures[i] = json.Unmarshal(body, &instances[i])
		}
	})
	return instances, errors.Join(failures...)
}

// apart returns a service without its instances, which are quicker to compare or copy than to encode.
func (s serviceState) apart() (serviceState, []placed) {
	instances := s.Instances
	s.Instances = nil
	return s, instances
}

// sameService compares all that is stored. Either may be nil.
func sameService(a, b *serviceState) bool {
	if a == nil || b == nil {
		return a == b
	}
	restOfA, ofA := a.apart()
	restOfB, ofB := b.apart()
	// A Digest covers the instance's ports and its other digests.
	same := func(x, y placed) bool {
		return x.Ref == y.Ref && x.ID == y.ID && x.Address == y.Address && x.Digest == y.Digest
	}
	return slices.EqualFunc(ofA, ofB, same) && digest.OfJSON(restOfA) == digest.OfJSON(restOfB)
}

// editable returns a copy that shares only the instances' ports, which nothing edits.
func (s *state) editable() (*state, error) {
	rest, instances := *s, make([][]placed, len(s.Services))
	rest.Services = slices.Clone(s.Services)
	for i, service := range s.Services {
		rest.Services[i], instances[i] = service.apart()
	}
	body, err := json.Marshal(rest)
	if err != nil {
		return nil, err
	}
	copied := &state{ID: s.ID}
	err = json.Unmarshal(body, copied)
	for i := range copied.Services {
		copied.Services[i].Instances = slices.Clone(instances[i])
	}
	return copied, err
}
