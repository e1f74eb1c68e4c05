package lease

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"howdah.dev/howdah/internal/db"
)

// remembered is how long a server that went silent stays on the list.
const remembered = time.Hour

// Server is one of those that share a database.
type Server struct {
	// ID is the same at every start on one host and data directory.
	ID, Host, DataDir string
	// URL is that of its API, and Address is where agents and other servers reach it.
	URL, Address string
	Version      string
	// KeyID tells its secrets' key from others.
	KeyID string

	// List sets the rest.
	StartedAt, SeenAt   time.Time
	Online, Coordinator bool
}

// List returns the servers that run, and those that went silent in the last hour.
func List(ctx context.Context, database *db.DB) ([]Server, error) {
	servers, err := db.Collect(ctx, database, func(rows *sql.Rows) (s Server, err error) {
		var started, seen int64
		err = rows.Scan(&s.ID, &s.Host, &s.DataDir, &s.URL, &s.Address, &s.Version, &s.KeyID, &started, &seen, &s.Online, &s.Coordinator)
		s.StartedAt, s.SeenAt = time.UnixMilli(started).UTC(), time.UnixMilli(seen).UTC()
		return s, err
	}, `SELECT id, host, data_dir, url, address, version, key_id, started_at, seen_at, seen_at > `+db.Now+` - $1,
			id IN (SELECT server_id FROM coordinator WHERE expires_at > `+db.Now+`)
		FROM servers WHERE seen_at > `+db.Now+` - $2 ORDER BY address, id`, Duration.Milliseconds(), remembered.Milliseconds())
	if err != nil {
		return nil, fmt.Errorf("cannot list the servers: %w", err)
	}
	return servers, nil
}

// Join puts a server that has just started on the list.
func Join(ctx context.Context, database *db.DB, self Server) error {
	_, err := change(ctx, database, `DELETE FROM servers WHERE id = $1 OR seen_at <= `+db.Now+` - $2`, self.ID, remembered.Milliseconds())
	if err == nil {
		err = beat(ctx, database, self)
	}
	if err != nil {
		return fmt.Errorf("cannot join the list of servers: %w", err)
	}
	return nil
}

// Stay keeps a server on the list until ctx ends, and tells each time whether the database answered.
func Stay(ctx context.Context, database *db.DB, self Server, heard func(error)) {
	for ticks := time.Tick(renewInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if err := beat(ctx, database, self); ctx.Err() == nil {
			heard(err)
		}
	}
}

// Leave takes a server off the list.
func Leave(ctx context.Context, database *db.DB, self Server) error {
	_, err := change(context.WithoutCancel(ctx), database, `DELETE FROM servers WHERE id = $1`, self.ID)
	return err
}

func beat(ctx context.Context, database *db.DB, s Server) error {
	_, err := change(ctx, database, periodic+`INSERT INTO servers (id, host, data_dir, url, address, version, key_id, started_at, seen_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, `+db.Now+`, `+db.Now+`) ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at`,
		s.ID, s.Host, s.DataDir, s.URL, s.Address, s.Version, s.KeyID)
	return err
}
