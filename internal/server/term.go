package server

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/depot"
	"howdah.dev/howdah/internal/lease"
)

// coordinate runs the domains for one term. Whatever ends it is to them like a restart of the
// server: the next term, here or elsewhere, builds them anew from the database. An error ends the server.
func (m *member) coordinate(ctx context.Context, held *lease.Lease) error {
	log := m.config.Log.With("epoch", held.Epoch)
	// A term outlasts ctx by the time that a handover takes.
	term, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var keeping sync.WaitGroup
	keeping.Go(func() { end(held.Keep(term)) })
	err := m.runTerm(ctx, db.Term{Epoch: held.Epoch, ServerID: m.self.ID, Over: term, End: end}, held)
	lost := context.Cause(term)
	end(nil)
	keeping.Wait()
	_ = held.Release(ctx) // or it lapses

	switch {
	case ctx.Err() != nil:
	case lost != nil:
		log.Warn("no longer the coordinator", "reason", lost)
	case !m.ready || errors.Is(err, db.ErrNewer):
		return err
	default:
		log.Error("cannot coordinate; leaving it to another server for a while", "error", err)
		m.standBack(ctx)
	}
	return nil
}

// standBack passes requests to whoever takes over, and leaves the others time to.
func (m *member) standBack(ctx context.Context) {
	waiting, cancel := context.WithTimeout(ctx, lease.Duration)
	defer cancel()
	for ; waiting.Err() == nil; pause(waiting, lookInterval) {
		if holder, err := lease.Look(waiting, m.db); err == nil && !holder.Lapsed {
			return
		}
	}
}

func (m *member) runTerm(server context.Context, term db.Term, held *lease.Lease) error {
	ctx, stop := context.WithCancel(term.Over)
	defer stop()
	serving := context.AfterFunc(server, stop)
	defer serving()

	if err := m.checkKeyKept(); err != nil {
		return err
	}
	database, err := db.OpenTerm(ctx, m.config.Database, term)
	if err != nil {
		return err
	}
	defer func() { _ = database.Close() }() // its connections may have been cut
	files, err := depot.Open(ctx, database, m.self.DataDir)
	if err != nil {
		return err
	}
	confirm := func() error { return held.Confirm(term.Over) }
	domains, err := assemble(ctx, database, m.config, sharing{serverID: m.self.ID, mirror: files, confirm: confirm})
	if err != nil {
		return err
	}
	domains.Fleet.Shared = true
	domains.Servers = func(ctx context.Context) ([]lease.Server, error) { return lease.List(ctx, database) }
	if err := domains.Store.Start(ctx, m.config.Packs); err != nil {
		return err
	}
	password, err := domains.Auth.EnsureAdmin(ctx, m.config.AdminPassword)
	if err != nil {
		return err
	}
	m.config.Log.Info("this server coordinates", "epoch", held.Epoch)
	m.announce(password)
	if !serving() {
		return nil
	}

	group, ctx := errgroup.WithContext(ctx)
	open := m.entrance.Coordinate(ctx, held.Epoch, routes(domains, m.doors.info), confirm, m.doors.agents.Addr())
	work(ctx, group, domains, open.Agents(), m.config)
	select {
	case <-server.Done():
	case <-ctx.Done():
	}
	open.Close()
	stop()
	return group.Wait()
}
