package soak

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

// What the packs write, in testdata/work.sh.
const (
	started   = "started"
	stopped   = "stopped"
	reloaded  = "reloaded"
	formatted = "formatted"
	installed = "installed"
	marked    = "marked"
	hooking   = "hooking" // a hook has begun, and has had no effect yet
	hooked    = "hooked"
)

// What the test writes.
const (
	asked    = "asked"
	accepted = "accepted"
	refused  = "refused"
	paused   = "paused"
	ended    = "ended"
	missing  = "missing" // the server does not know an operation
	overdue  = "overdue"
	saved    = "saved"
	listed   = "listed"   // all the operations and versions of a scope
	stocked  = "stocked"  // the store's releases
	vanished = "vanished" // a service's process has ended without a word
	panicked = "panicked"
	struck   = "struck"
	healed   = "healed"
)

// storeScope is the scope of the store's operator. The others' are their clusters.
const storeScope = "store"

// shape is what a cluster runs.
type shape struct {
	Hosts    []string `json:"hosts,omitempty"`
	Greeting string   `json:"greeting,omitempty"`
	Tune     string   `json:"tune,omitempty"`
	Edition  string   `json:"edition,omitempty"`
}

// event is a line of the ledger. Each is one append, so their order is that of what happened.
type event struct {
	At        string `json:"at,omitempty"`
	Kind      string `json:"kind"`
	Scope     string `json:"scope,omitempty"`
	Action    string `json:"action,omitempty"`
	Operation string `json:"operation,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Host      string `json:"host,omitempty"`
	PID       int    `json:"pid,omitempty"`
	// Token names a request, or a hook as "RELEASE PHASE".
	Token   string `json:"token,omitempty"`
	Version int64  `json:"version,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// InFlight says of a fault that an operator had sent a request, and had not seen its operation end.
	InFlight bool `json:"in_flight,omitempty"`
	// shape is what a process has read or, at the end of an operation, what all should have.
	shape

	// Stops and Purges are the hosts whose process and data a request gives up. Left are those that still have that data.
	Stops  []string `json:"stops,omitempty"`
	Purges []string `json:"purges,omitempty"`
	Left   []string `json:"left,omitempty"`
	Hooks  []string `json:"hooks,omitempty"`
	// Releases are "imported", "active" or "": all of them, or those that a request changes.
	Releases map[string]string `json:"releases,omitempty"`
	// Operations have their phases, and Versions their notes.
	Operations map[string]string `json:"operations,omitempty"`
	Versions   map[int64]string  `json:"versions,omitempty"`

	// line is set by the judge.
	line int
}

// ledger feeds a file to a judge as it grows.
type ledger struct {
	file *os.File

	mu      sync.Mutex
	unread  *bufio.Reader
	partial string
	events  []event
	judge   *judge
}

func openLedger(path string) (*ledger, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	return &ledger{file: file, unread: bufio.NewReader(io.NewSectionReader(file, 0, 1<<62)), judge: newJudge()}, err
}

func (l *ledger) write(e event) {
	e.At = time.Now().Format("15:04:05.000")
	line, err := json.Marshal(e)
	if err == nil {
		_, err = l.file.Write(append(line, '\n'))
	}
	if err != nil {
		panic(err) // nothing can be judged without it
	}
}

func (l *ledger) size() int64 {
	info, err := l.file.Stat()
	if err != nil {
		panic(err)
	}
	return info.Size()
}

// look brings the judge up to date, and lets the caller read it and the events.
func (l *ledger) look(read func(*judge, []event)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catchUp()
	var dead []event
	for _, p := range l.judge.processes {
		if !alive(p.PID) {
			dead = append(dead, event{Kind: vanished, Scope: p.Scope, Host: p.Host, PID: p.PID})
		}
	}
	for _, e := range dead {
		l.write(e) // the judge ignores it if the process has just had its last word
	}
	l.catchUp()
	read(l.judge, l.events)
}

func (l *ledger) catchUp() {
	for {
		text, err := l.unread.ReadString('\n')
		if l.partial += text; err != nil {
			return
		}
		var e event
		if err := json.Unmarshal([]byte(l.partial), &e); err != nil {
			panic(fmt.Sprintf("the ledger has the line %q: %v", l.partial, err))
		}
		l.partial, l.events = "", append(l.events, e)
		l.judge.hear(e)
	}
}

// alive is false for a zombie, which has no working directory.
func alive(pid int) bool {
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	return err == nil
}

func (e event) String() string {
	e.Operations, e.Versions = nil, nil
	line, _ := json.Marshal(e) // it was read from JSON
	return strings.NewReplacer(`\"`, `'`, `"`, ``, `,"`, ` `).Replace(string(line[1 : len(line)-1]))
}
