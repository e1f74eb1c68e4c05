package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// Now is PostgreSQL's clock in Unix milliseconds, as an SQL expression.
const Now = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`

const (
	// lockSpace keeps apart the advisory locks of installations that share a database.
	lockSpace    = `'coordinator'::regclass::oid`
	evictionPoll = 10 * time.Millisecond
)

// ErrFenced means that a coordinator's term is over, so that trying again cannot help.
var ErrFenced = errors.New("this server no longer coordinates")

// Term is one server's time as the coordinator.
type Term struct {
	Epoch    int64
	ServerID string
	// Over ends with the term. Its connections are then cut, and no others are made.
	Over context.Context
	// End ends Over. It is called when the database fails, before any caller sees the error.
	// So a caller whose context derives from Over takes an outage for a shutdown, and not for a result.
	End func(cause error)
}

// OpenTerm opens PostgreSQL for a coordinator that has just taken the lease.
//
// Each of its sessions first takes a shared lock that is named after its epoch, and then
// checks that the epoch is the current one. A successor raises the epoch, ends every session
// with an older lock, and waits until they are gone. So no statement of an earlier term runs
// beside one of this term, and no transaction of a paused server keeps its locks.
func OpenTerm(ctx context.Context, location string, term Term) (*DB, error) {
	config, err := postgresConfig(location)
	if err != nil {
		return nil, err
	}
	config.Tracer, config.DialFunc = outageTracer{term.End}, term.dialer(config.DialFunc)
	pool := sizePostgres(sql.OpenDB(fencedConnector{stdlib.GetConnector(*config, stdlib.OptionAfterConnect(term.enter)), term}))
	if err = evictEarlier(ctx, pool, term.Epoch); err == nil {
		err = checkSchema(ctx, pool)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot take over the database: %w", err), pool.Close())
	}
	return &DB{DB: pool, postgres: true}, nil
}

// enter needs two statements: the check must see what was committed while the lock was taken.
func (t Term) enter(ctx context.Context, session *pgx.Conn) error {
	var current bool
	_, err := session.Exec(ctx, `SELECT pg_advisory_lock_shared(`+lockSpace+`::int, $1::bigint::int)`, t.Epoch)
	if err == nil {
		err = session.QueryRow(ctx, `SELECT epoch = $1 AND server_id = $2 FROM coordinator`, t.Epoch, t.ServerID).Scan(&current)
	}
	if err == nil && !current {
		err = errors.New("another server has taken over")
	}
	if err != nil {
		_ = session.Close(ctx) // it is of no use either way
	}
	return err
}

func evictEarlier(ctx context.Context, pool *sql.DB, epoch int64) error {
	for {
		var left int
		err := pool.QueryRowContext(ctx, `SELECT count(pg_terminate_backend(pid)) FROM pg_locks
			WHERE locktype = 'advisory' AND objsubid = 2 AND classid = `+lockSpace+` AND objid::bigint < $1
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, epoch).Scan(&left)
		if err != nil || left == 0 {
			return err
		}
		time.Sleep(evictionPoll)
	}
}

type fencedConnector struct {
	driver.Connector
	term Term
}

func (c fencedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	if c.term.Over.Err() == nil {
		connection, err := c.Connector.Connect(ctx)
		if err == nil || expired(ctx) {
			return connection, err
		}
		c.term.End(err)
	}
	return nil, fmt.Errorf("%w: %s", ErrFenced, context.Cause(c.term.Over).Error())
}

// dialer makes connections that end with the term, so that nothing waits on a cut link.
func (t Term) dialer(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return termConn{connection, context.AfterFunc(t.Over, func() { _ = connection.Close() })}, nil
	}
}

type termConn struct {
	net.Conn
	forget func() bool
}

func (c termConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

// outageTracer reports a statement that failed for want of a database. Whether it took effect is not known.
type outageTracer struct{ report func(error) }

type closedBefore struct{}

func (outageTracer) TraceQueryStart(ctx context.Context, session *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	if session.IsClosed() { // by the cancellation of an earlier statement
		return context.WithValue(ctx, closedBefore{}, true)
	}
	return ctx
}

func (o outageTracer) TraceQueryEnd(ctx context.Context, session *pgx.Conn, ended pgx.TraceQueryEndData) {
	const readOnly = "25006" // the primary has become a standby
	if ended.Err == nil || expired(ctx) || ctx.Value(closedBefore{}) != nil {
		return
	}
	refusal, refused := errors.AsType[*pgconn.PgError](ended.Err)
	if session.IsClosed() || refused && (refusal.Code == readOnly || refusal.SeverityUnlocalized != "ERROR") {
		o.report(ended.Err)
	}
}

// expired also looks at the deadline, which a socket can notice before its context does.
func expired(ctx context.Context) bool {
	deadline, has := ctx.Deadline()
	return ctx.Err() != nil || has && !time.Now().Before(deadline)
}
