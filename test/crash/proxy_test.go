package crash

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"
)

var (
	commitStatement = regexp.MustCompile(`(?i)^\s*commit\b`)
	// Outside a transaction, every other statement is taken for a write that commits itself. Heartbeats come by the clock, so they cannot be counted.
	idleStatement = regexp.MustCompile(`(?i)^\s*(select\b|begin\b|/\* heartbeat |-- ping$)`)
)

// proxy stands between a server and PostgreSQL. It holds back each commit, and then the
// news of it, while it calls reach.
type proxy struct {
	socket string
	reach  func(kind) (killed bool)
	// underWay is shared by the commits that are between their two moments.
	underWay sync.RWMutex
}

// awaitCommits is needed because a commit shows in other sessions before its own hears of it.
func (p *proxy) awaitCommits() {
	p.underWay.Lock()
	defer p.underWay.Unlock()
}

// session is one connection. Its client sends no statement until the last has been answered.
type session struct {
	*proxy
	prepared                  map[string]string
	inTransaction, committing atomic.Bool
}

func (p *proxy) serve(client net.Conn) {
	upstream, err := net.Dial("unix", p.socket)
	if err != nil {
		return // the server reports that it cannot connect
	}
	s := &session{proxy: p, prepared: map[string]string{}}
	var directions sync.WaitGroup
	hangUp := func() { _, _ = client.Close(), upstream.Close() }
	directions.Go(func() {
		defer hangUp()
		requests := bufio.NewReader(client)
		// The first message has no letter for its type.
		if startup, err := readMessage(requests, 0); err == nil {
			_, _ = upstream.Write(startup) // the relay fails too if this does
			relay(upstream, requests, s.request)
		}
	})
	directions.Go(func() {
		defer hangUp()
		relay(client, bufio.NewReader(upstream), s.response)
	})
	directions.Wait()
	if s.committing.Load() {
		p.underWay.RUnlock()
	}
}

// request and response report whether a message may pass.
func (s *session) request(letter byte, body []byte) bool {
	var query pgproto3.Query
	var parse pgproto3.Parse
	var bind pgproto3.Bind
	switch {
	case letter == 'P' && parse.Decode(body) == nil:
		s.prepared[parse.Name] = parse.Query
	case letter == 'B' && bind.Decode(body) == nil:
		return s.execute(s.prepared[bind.PreparedStatement])
	case letter == 'Q' && query.Decode(body) == nil:
		return s.execute(query.String)
	}
	return true
}

func (s *session) execute(statement string) bool {
	if !commitStatement.MatchString(statement) && (s.inTransaction.Load() || idleStatement.MatchString(statement)) {
		return true
	}
	s.underWay.RLock()
	s.committing.Store(true)
	return !s.reach(beforeCommit)
}

func (s *session) response(letter byte, body []byte) bool {
	var ready pgproto3.ReadyForQuery
	if letter != 'Z' || ready.Decode(body) != nil {
		return true
	}
	s.inTransaction.Store(ready.TxStatus != 'I')
	if !s.committing.Swap(false) {
		return true
	}
	defer s.underWay.RUnlock()
	return !s.reach(afterCommit)
}

// relay copies messages until either end closes, or one may not pass.
func relay(to io.Writer, from *bufio.Reader, mayPass func(letter byte, body []byte) bool) {
	const letterSize, headerSize = 1, 5
	out := bufio.NewWriter(to)
	for {
		message, err := readMessage(from, letterSize)
		if err != nil || !mayPass(message[0], message[headerSize:]) {
			return
		}
		_, _ = out.Write(message) // Flush reports it
		if from.Buffered() == 0 && out.Flush() != nil {
			return
		}
	}
}

// readMessage reads some leading bytes, a length that counts itself, and the rest.
func readMessage(from *bufio.Reader, leading int) ([]byte, error) {
	header, err := from.Peek(leading + 4)
	if err != nil {
		return nil, err
	}
	message := make([]byte, leading+int(binary.BigEndian.Uint32(header[leading:])))
	_, err = io.ReadFull(from, message)
	return message, err
}
