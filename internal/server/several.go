package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/depot"
	"howdah.dev/howdah/internal/entrance"
	"howdah.dev/howdah/internal/httpapi"
	"howdah.dev/howdah/internal/lease"
	"howdah.dev/howdah/internal/secret/vault"
)

// lookInterval is how soon a server notices that the coordinator has changed or gone.
const lookInterval = 200 * time.Millisecond

// member is one of the servers on a PostgreSQL database, of which there may be only one.
type member struct {
	config Config
	self   lease.Server
	doors  *doors
	// db is for the lease and the list of servers. The domains get a fenced one for each term.
	db       *db.DB
	entrance *entrance.Entrance
	// ready means that config.Ready has been called, and cutOff that the database does not answer.
	ready  bool
	cutOff atomic.Bool
}

func runAmongOthers(ctx context.Context, config Config) (err error) {
	m := &member{config: config}
	if m.db, err = db.Open(ctx, config.Database); err != nil {
		return err
	}
	defer func() { _ = m.db.Close() }() // it has nothing to flush
	access, err := auth.New(ctx, m.db)
	if err != nil {
		return err
	}
	// What would keep this server from taking over must show now, and not when it is needed.
	if _, err := trustedKeys(config); err != nil {
		return err
	}
	if err := guard(&httpapi.Domains{DB: m.db, Auth: access, Log: config.Log}, config.Access); err != nil {
		return err
	}
	if m.doors, err = openDoors(config, access.CA()); err != nil {
		return err
	}
	defer m.doors.close()
	m.self, m.entrance = describe(config, m.doors), entrance.New(access.CA(), config.Log)
	defer func() { _ = lease.Leave(ctx, m.db, m.self) }() // or it is listed as offline for a while
	if err := cmp.Or(depot.Tidy(m.self.DataDir), m.join(ctx)); err != nil {
		return err
	}

	// The doors stay open until a term has been handed over.
	open, shut := context.WithCancel(context.WithoutCancel(ctx))
	ctx, fail := context.WithCancel(ctx)
	var running sync.WaitGroup
	var webErr error
	running.Go(func() {
		defer fail()
		webErr = m.doors.serveUsers(open, config.Access.surround(m.handler()), config.Log)
	})
	running.Go(func() { m.entrance.ServeAgents(open, m.doors.agents) })
	running.Go(func() { lease.Stay(open, m.db, m.self, m.heard) })
	err = m.follow(ctx)
	shut()
	running.Wait()
	m.entrance.Hold()
	return errors.Join(err, webErr)
}

// join looks at the others' keys first so as to make no key of its own beside them, and again for any that started meanwhile.
func (m *member) join(ctx context.Context) (err error) {
	file := m.config.secretsKeyFile()
	if m.self.KeyID, err = vault.KeyID(file); err != nil {
		return err
	}
	if err := m.checkKey(ctx); err != nil {
		return err
	}
	if _, err := vault.Open(ctx, m.db, file); err != nil {
		return err
	}
	if m.self.KeyID, err = vault.KeyID(file); err != nil {
		return err
	}
	if err := lease.Join(ctx, m.db, m.self); err != nil {
		return err
	}
	return m.checkKey(ctx)
}

func (m *member) checkKey(ctx context.Context) error {
	others, err := lease.List(ctx, m.db)
	for _, other := range others {
		if other.ID != m.self.ID && other.KeyID != m.self.KeyID {
			return fmt.Errorf("every server needs the same secrets' key, and %s does not hold that of the server on %s (%s): "+
				"copy that server's key file here, with mode 600", m.config.secretsKeyFile(), other.Host, other.DataDir)
		}
	}
	return err
}

// checkKeyKept keeps a term from sealing secrets under a key that no other server has.
func (m *member) checkKeyKept() error {
	file := m.config.secretsKeyFile()
	id, err := vault.KeyID(file)
	if err == nil && id != m.self.KeyID {
		return fmt.Errorf("the secrets' key in %s was removed or replaced while this server ran: put it back, from another server", file)
	}
	return err
}

func (m *member) heard(err error) {
	if was := m.cutOff.Swap(err != nil); err != nil && !was {
		m.config.Log.Error("cannot reach the database; trying on", "error", err)
	} else if err == nil && was {
		m.config.Log.Info("the database is back")
	}
}

func (m *member) handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" {
			m.entrance.ServeHTTP(w, r)
			return
		}
		w.Header().Set(client.HeaderAPI, "v1")
		if m.cutOff.Load() {
			http.Error(w, "cannot reach the database", http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n")) // the client has gone if this fails
	})
}

// follow points the entrance at each coordinator in turn, and takes the place when it is free.
func (m *member) follow(ctx context.Context) error {
	stopCopying := func() {}
	defer func() { stopCopying() }()
	// gone is an epoch whose holder is known to have ended: this process, or the one that had its directory before.
	gone, following := int64(-1), false
	for ctx.Err() == nil {
		holder, err := lease.Look(ctx, m.db)
		if err == nil && gone < 0 {
			if gone = 0; holder.ServerID == m.self.ID {
				gone = holder.Epoch
			}
		}
		switch {
		case err != nil: // heard complains
		case holder.Lapsed || holder.Epoch == gone && holder.ServerID == m.self.ID:
			m.entrance.Hold()
			held, _ := lease.Take(ctx, m.db, m.self, holder) // a failure is tried again
			if held == nil {
				break
			}
			stopCopying()
			gone, following = held.Epoch, false
			if err := m.coordinate(ctx, held); err != nil {
				return err
			}
		case holder.ServerID == m.self.ID && holder.Address == m.self.Address:
			gone = holder.Epoch // it was taken, and the answer was lost
		default:
			m.entrance.Forward(holder.Epoch, holder.Address)
			if !following {
				m.config.Log.Info("another server coordinates", "address", holder.Address, "epoch", holder.Epoch)
				following, stopCopying = true, m.startCopying(ctx)
				m.announce("")
			}
		}
		pause(ctx, lookInterval)
	}
	return nil
}

func (m *member) startCopying(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var copying sync.WaitGroup
	copying.Go(func() { depot.Follow(ctx, m.db, m.self.DataDir, m.config.Log) })
	return func() { cancel(); copying.Wait() }
}

// announce speaks a second time only if this server has come to create the first user.
func (m *member) announce(generatedPassword string) {
	if info := m.doors.info; !m.ready || generatedPassword != "" {
		m.ready, info.GeneratedPassword = true, generatedPassword
		m.config.Ready(info)
	}
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

// advertised returns the address at which other servers reach the agents' listener.
func advertised(given, hostname string, listener net.Addr) string {
	if _, _, err := net.SplitHostPort(given); err == nil {
		return given
	}
	host, port, _ := net.SplitHostPort(listener.String()) // it is one of TCP
	if net.ParseIP(host).IsUnspecified() {
		host = hostname
	}
	return net.JoinHostPort(cmp.Or(given, host), port)
}
