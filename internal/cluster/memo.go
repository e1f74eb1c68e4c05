package cluster

import (
	"context"
	"fmt"
	"time"

	"howdah.dev/howdah/internal/digest"
)

// memo is an answer that took a sketch of a whole cluster, with the digest of all that went into it.
type memo struct {
	basis  string
	answer any
	made   time.Time
}

// memoLife keeps the answers about finished setups and deleted clusters from piling up.
const memoLife = time.Hour

// remembered returns the last answer about a subject while neither its own inputs, the store, any cluster nor
// any host's facts have changed. Work says whether its answer may be kept. Callers must not edit one.
func remembered[T any](ctx context.Context, m *Manager, subject, inputs any, work func() (answer T, lasts bool, err error)) (answer T, err error) {
	// Those who ask at the same time share one piece of work.
	defer m.remembering.lock(fmt.Sprintf("%T %[1]v", subject))()
	view, err := m.store.Effective(ctx, m.db)
	if err != nil {
		return answer, err
	}
	stamps, err := readStamps(ctx, m.db)
	if err != nil {
		return answer, err
	}
	basis := digest.OfJSON([]any{inputs, view.Snapshot(), stamps, m.fleet.FactsRevision()})
	if last, found := m.memos.Load(subject); found && last.(memo).basis == basis {
		return last.(memo).answer.(T), nil
	}
	answer, lasts, err := work()
	if err == nil && lasts {
		for other, kept := range m.memos.Range {
			if time.Since(kept.(memo).made) > memoLife {
				m.memos.Delete(other)
			}
		}
		m.memos.Store(subject, memo{basis, answer, time.Now()})
	}
	return answer, err
}
