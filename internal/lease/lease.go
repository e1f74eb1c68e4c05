// Package lease decides which of the servers on one PostgreSQL database is the coordinator.
//
// Only the database's clock says when a lease has lapsed. Every change is a single statement,
// so a server that is paused holds no lock here. Package db keeps a former coordinator from writing.
package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"howdah.dev/howdah/internal/db"
)

const (
	// Duration is how long a silent coordinator keeps its place.
	Duration      = 5 * time.Second
	renewInterval = time.Second
	// margin has a holder give way before the database would make it.
	margin = 500 * time.Millisecond
	// statementTimeout bounds the wait for a database behind a cut link.
	statementTimeout = 3 * time.Second
	// periodic marks the statements that time alone causes, for those who read PostgreSQL's log.
	periodic = "/* heartbeat */ "
)

var errTaken = errors.New("another server has taken over")

// Holder is who took the lease last.
type Holder struct {
	Epoch             int64
	ServerID, Address string
	Lapsed            bool
}

// Look returns the holder.
func Look(ctx context.Context, database *db.DB) (h Holder, err error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	err = database.QueryRowContext(ctx, `SELECT epoch, server_id, address, expires_at <= `+db.Now+` FROM coordinator`).
		Scan(&h.Epoch, &h.ServerID, &h.Address, &h.Lapsed)
	return h, err
}

// Lease is the right to coordinate for one epoch.
type Lease struct {
	Epoch    int64
	db       *db.DB
	serverID string

	mu sync.Mutex
	// asked is when the last renewal that succeeded was sent, and renewed is closed by the next.
	asked   time.Time
	renewed chan struct{}
}

// Take begins the epoch after a holder's, and returns nil if another server was quicker or the
// holder has renewed. Only a caller that knows the holder to be gone may take a lease that has not lapsed.
func Take(ctx context.Context, database *db.DB, self Server, from Holder) (*Lease, error) {
	l := &Lease{Epoch: from.Epoch + 1, db: database, serverID: self.ID, asked: time.Now(), renewed: make(chan struct{})}
	taken, err := change(ctx, database, `UPDATE coordinator SET epoch = epoch + 1, server_id = $1, address = $2, expires_at = `+db.Now+` + $3
		WHERE epoch = $4 AND ($5 OR expires_at <= `+db.Now+`)`, self.ID, self.Address, Duration.Milliseconds(), from.Epoch, !from.Lapsed)
	if !taken {
		return nil, err
	}
	return l, nil
}

// Keep renews the lease until ctx ends or the lease is lost, and says which.
func (l *Lease) Keep(ctx context.Context) error {
	for ticks := time.Tick(renewInterval); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticks:
		}
		asked := time.Now()
		held, err := change(ctx, l.db, periodic+`UPDATE coordinator SET expires_at = `+db.Now+` + $1 WHERE epoch = $2 AND server_id = $3 AND expires_at > 0`,
			Duration.Milliseconds(), l.Epoch, l.serverID)
		switch {
		case held:
			l.mu.Lock()
			close(l.renewed)
			l.asked, l.renewed = asked, make(chan struct{})
			l.mu.Unlock()
		case err == nil:
			return errTaken
		case l.doubt() != nil:
			return fmt.Errorf("cannot renew the lease: %w", err)
		}
	}
}

// doubt returns nil while no other server can have the lease, and otherwise a channel that a renewal closes.
func (l *Lease) doubt() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The monotonic clock stands still while a machine is suspended, and the wall clock can be set back.
	if max(time.Since(l.asked), time.Since(l.asked.Round(0))) < Duration-margin {
		return nil
	}
	return l.renewed
}

// Confirm returns nil once the lease is certain to be held, which is at once unless the server
// has been paused or cut off. It comes before anything that the database cannot fence.
func (l *Lease) Confirm(ctx context.Context) error {
	for renewed := l.doubt(); renewed != nil && ctx.Err() == nil; renewed = l.doubt() {
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Release lets another server take over at once.
func (l *Lease) Release(ctx context.Context) error {
	_, err := change(context.WithoutCancel(ctx), l.db, `UPDATE coordinator SET expires_at = 0 WHERE epoch = $1 AND server_id = $2`, l.Epoch, l.serverID)
	return err
}

func change(ctx context.Context, database *db.DB, statement string, args ...any) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return db.Changed(ctx, database, statement, args...)
}
