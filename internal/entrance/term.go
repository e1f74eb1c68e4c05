package entrance

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// drainTime is how long a coordinator that hands over waits for the changes that it has let in.
const drainTime = 2 * time.Second

// Term is this server's time as the coordinator.
type Term struct {
	entrance *Entrance
	ctx      context.Context
	handler  http.Handler
	confirm  func() error
	agents   *queue

	// changes counts the requests under way that cannot be repeated. None is added once draining is set.
	mu       sync.Mutex
	draining bool
	changes  sync.WaitGroup
}

// Coordinate has this server answer from now on, until ctx ends or the term is closed.
// Nothing is answered, and nothing is sent to an agent, before confirm has returned nil.
func (e *Entrance) Coordinate(ctx context.Context, epoch int64, handler http.Handler, confirm func() error, agents net.Addr) *Term {
	t := &Term{entrance: e, ctx: ctx, handler: handler, confirm: confirm, agents: newQueue(ctx, agents)}
	e.set(&route{epoch: epoch, local: t})
	return t
}

// Agents yields the connections of agents, whichever server they came to.
func (t *Term) Agents() net.Listener { return t.agents }

// Close holds what comes from now on, and lets the changes that are under way finish.
func (t *Term) Close() {
	t.entrance.Hold()
	t.mu.Lock()
	t.draining = true
	t.mu.Unlock()
	drained := make(chan struct{})
	go func() { t.changes.Wait(); close(drained) }()
	select {
	case <-drained:
	case <-t.ctx.Done():
	case <-time.After(drainTime):
	}
}

// admitChange must be followed by changes.Done, unless it refuses.
func (t *Term) admitChange() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.draining {
		t.changes.Add(1)
	}
	return !t.draining
}

func (t *Term) certain() bool { return t.confirm() == nil && t.ctx.Err() == nil }

// serve reports false, and writes nothing, if the end of the term made the request fail.
func (t *Term) serve(w http.ResponseWriter, r *http.Request) (answered bool) {
	// As a child of the term, the request is over before a failure of the database shows.
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(r.Context(), cancel)()
	answer := &termWriter{ResponseWriter: w, term: t.ctx}
	t.handler.ServeHTTP(answer, r.Clone(requestContext{ctx, r.Context()}))
	if answer.withheld {
		clear(w.Header())
	}
	return !answer.withheld
}

// requestContext ends with one context, and has the values of a second as well.
type requestContext struct {
	context.Context
	values context.Context
}

func (c requestContext) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.values.Value(key)
}

// termWriter withholds a server's error that comes after the end of the term.
type termWriter struct {
	http.ResponseWriter
	term     context.Context
	withheld bool
}

func (w *termWriter) WriteHeader(status int) {
	if w.withheld = w.withheld || status >= http.StatusInternalServerError && w.term.Err() != nil; !w.withheld {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *termWriter) Write(p []byte) (int, error) {
	if w.withheld {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}

func (w *termWriter) Flush() {
	if !w.withheld {
		_ = http.NewResponseController(w.ResponseWriter).Flush() // the next write fails too
	}
}

func (w *termWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// queue is a listener for connections that have been accepted already.
type queue struct {
	address net.Addr
	waiting chan net.Conn
	open    context.Context
	close   context.CancelFunc
	// owner is that of the queue's server, which closes the queue when it ends.
	owner context.Context
}

func newQueue(owner context.Context, address net.Addr) *queue {
	q := &queue{address: address, waiting: make(chan net.Conn), owner: owner}
	q.open, q.close = context.WithCancel(context.Background())
	return q
}

// offer reports whether the connection was taken.
func (q *queue) offer(connection net.Conn) bool {
	select {
	case q.waiting <- connection:
		return true
	case <-q.open.Done():
	case <-q.owner.Done():
	}
	return false
}

func (q *queue) Accept() (net.Conn, error) {
	select {
	case connection := <-q.waiting:
		return connection, nil
	case <-q.open.Done():
		return nil, net.ErrClosed
	}
}

func (q *queue) Close() error   { q.close(); return nil }
func (q *queue) Addr() net.Addr { return q.address }
