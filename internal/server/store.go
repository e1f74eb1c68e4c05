package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/mpack/signature"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/store"
)

func trustedKeys(config Config) ([]signature.Key, error) {
	keys := make([]signature.Key, len(config.TrustedKeyFiles))
	for i, file := range config.TrustedKeyFiles {
		content, err := os.ReadFile(file)
		if err == nil {
			keys[i], err = signature.ParseKey(content)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the trusted key %s: %w", file, err)
		}
	}
	return keys, nil
}

func openStore(ctx context.Context, database *db.DB, engine *operation.Engine, glances *cluster.Glances, config Config, shared sharing) (*store.Store, error) {
	keys, err := trustedKeys(config)
	if err != nil {
		return nil, err
	}
	// Hooks run in a directory of their own, and are told paths below this one.
	dir, err := filepath.Abs(filepath.Join(config.DataDir, storeDir))
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, store.Config{
		DB: database, Dir: dir, Operations: engine, Clusters: glances.Usages, Limits: config.PackLimits, TrustedKeys: keys,
		DeferHooks: config.DeferHooks, Log: config.Log, ServerID: shared.serverID, Mirror: shared.mirror, Confirm: shared.confirm,
	})
}
