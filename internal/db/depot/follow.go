package depot

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"howdah.dev/howdah/internal/db"
)

const (
	followInterval = 5 * time.Second
	failurePause   = time.Minute
)

// Tidy removes what a crash left of copies under way. Call it before any other use of the directory.
func Tidy(dir string) error { return os.RemoveAll(filepath.Join(dir, incomingDir)) }

// Follow keeps a data directory up to date until ctx ends, so that its server can take over without a wait.
func Follow(ctx context.Context, database *db.DB, dir string, log *slog.Logger) {
	var known map[string]File
	for {
		files, err := List(ctx, database)
		pause := followInterval
		if err == nil { // others complain of a missing database
			for name := range known {
				if _, stays := files[name]; !stays && filepath.IsLocal(name) {
					_ = os.Remove(filepath.Join(dir, name)) // it would only take up room
				}
			}
			known = files
			for _, f := range files {
				err = errors.Join(err, f.fetch(ctx, database, dir))
			}
			if err != nil && ctx.Err() == nil {
				log.Warn("cannot keep a copy of every archive", "error", err)
				pause = failurePause
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
