package store

import (
	"context"
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
)

// shownInPlan bounds the reasons that a plan gives for one thing.
const shownInPlan = 10

// Obstacles says why a service cannot run, and is empty if nothing is known against it.
// It uses the database, so it must not be called inside a transaction.
func (v *View) Obstacles(ctx context.Context, stack, service string) ([]string, error) {
	found := v.stack(stack).Services[service]
	if found == nil {
		return nil, mpack.Errorf(mpack.NotFound, "the stack %s has no service %q", stack, service)
	}
	return v.store.obstacles(ctx, found)
}

// obstacles gives each as FILE:LINE: REASON. The list is shared, and must not be changed.
func (s *Store) obstacles(ctx context.Context, service *definition.Service) ([]string, error) {
	if !service.Scripted {
		return nil, nil
	}
	key := [...]string{service.Release, service.Directory().Path, service.Digest}
	if cached, judged := s.verdicts.Load(key); judged {
		return cached.([]string), nil
	}
	found, err := service.Obstacles(s.opener(ctx, nil))
	if err != nil {
		return nil, err
	}
	var reasons []string
	for _, obstacle := range found {
		if obstacle.Release != service.Release {
			obstacle.Message += " (in " + obstacle.Release + ")"
		}
		reasons = append(reasons, obstacle.String())
	}
	s.verdicts.Store(key, slices.Clip(reasons))
	return reasons, nil
}

// reasonsAgainst is obstacles for a view, which a lost archive must not take down.
func (s *Store) reasonsAgainst(ctx context.Context, service *definition.Service) []string {
	reasons, err := s.obstacles(ctx, service)
	if err != nil {
		return []string{err.Error()}
	}
	return reasons
}

// warnOfObstacles reports whether there are any.
func (d *draft) warnOfObstacles(ctx context.Context, service *definition.Service) bool {
	reasons := d.store.reasonsAgainst(ctx, service)
	d.warnEach(service.Name+" cannot run", reasons)
	return len(reasons) > 0
}

func (d *draft) warnEach(consequence string, reasons []string) {
	for _, reason := range abridge(reasons, shownInPlan) {
		if warning := consequence + ": " + reason; !slices.Contains(d.preview.Warnings, warning) {
			d.warn("%s", warning)
		}
	}
}

func abridge(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(slices.Clone(lines[:most-1]), fmt.Sprintf("and %d more, which `howdah pack inspect` lists", len(lines)-most+1))
}
