package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/render"
)

// Prune removes expired plans, and the rendered files and instances to which nothing has referred since before a time.
func (m *Manager) Prune(ctx context.Context, before time.Time) (files int, err error) {
	if _, err := m.db.ExecContext(ctx, `DELETE FROM plans WHERE expires_at < $1`, time.Now().UnixMilli()); err != nil {
		return 0, fmt.Errorf("cannot remove expired plans: %w", err)
	}
	// A plan puts what its steps name and no host has, a little before it is made. So whatever was put since the oldest
	// plan that can still be carried out was begun is safe. Operations are read before the states, or what one
	// publishes in between would be in neither.
	oldest := time.Now()
	unfinished, err := m.operations.Unfinished(ctx, "")
	if err != nil {
		return 0, err
	}
	if len(unfinished) > 0 {
		oldest = unfinished[len(unfinished)-1].CreatedAt
	}
	if oldest = oldest.Add(-2 * planLifetime); oldest.Before(before) {
		before = oldest
	}
	inUse, err := m.blobsInUse(ctx)
	if err == nil {
		files, err = db.SweepRendered(ctx, m.db, inUse, before)
	}
	if err != nil {
		return files, fmt.Errorf("cannot prune rendered files: %w", err)
	}
	return files, nil
}

// blobsInUse holds the instances that a cluster has recorded or a host has last reported, and their files.
func (m *Manager) blobsInUse(ctx context.Context) (set, error) {
	all, err := m.glancedClusters(ctx)
	if err != nil {
		return nil, err
	}
	var inUse set
	for _, current := range all {
		for _, instance := range append(current.instances(), current.Departing...) {
			inUse.add(instance.Digest)
		}
	}
	for _, host := range m.fleet.ByName() {
		for _, status := range host.Instances {
			inUse.add(status.Configured)
		}
	}
	return inUse, db.EachBlob(ctx, m.db, sortedKeys(inUse), func(_ string, body []byte) error {
		var instance render.Instance
		// A host can name any blob, and one that is no instance has no files.
		if json.Unmarshal(body, &instance) == nil {
			for _, file := range instance.Files {
				inUse.add(file.Digest)
			}
		}
		return nil
	})
}
