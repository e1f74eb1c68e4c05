package fleet

import (
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/db/dbtest"
)

// restarted returns a server that has just started, and the agents that its predecessor had.
func restarted(t *testing.T, hosts int) (s *server, agents []*agent) {
	database := dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db"))
	s = serveInMemoryOn(t, database)
	for i := range hosts {
		agents = append(agents, s.joined(fmt.Sprint("w", i)))
		agents[i].connect().drop()
	}
	s.stop()
	s = serveInMemoryOn(t, database)
	for _, a := range agents {
		a.server = s
	}
	return s, agents
}

func TestHostsAreAwaitedWhileOthersKeepReturning(t *testing.T) {
	const gap = 3 * time.Second
	for name, c := range map[string]struct {
		returning int
		absent    bool
		want      time.Duration
	}{
		"all are back early":    {returning: 1, want: gap},
		"a large fleet":         {returning: 10, want: 10 * gap},
		"one host is gone":      {returning: 1, absent: true, want: reconnectTime},
		"one of many is gone":   {returning: 10, absent: true, want: 10*gap + stragglerTime},
		"they never stop, ever": {returning: 45, absent: true, want: longestReconnect},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, agents := restarted(t, c.returning+1)
				names := []string{"stranger", fmt.Sprint("w", c.returning-1)}
				if c.absent {
					names = append(names, fmt.Sprint("w", c.returning))
				}
				began, waited := time.Now(), make(chan time.Duration, 1)
				go func() {
					s.AwaitReturn(s.ctx, names)
					if s.Reconnecting() == c.absent {
						t.Errorf("after the wait, Reconnecting is %t", c.absent)
					}
					waited <- time.Since(began)
				}()
				for _, a := range agents[:c.returning] {
					time.Sleep(gap)
					defer a.connect().drop()
				}
				equal(t, c.want, (<-waited).Round(time.Second))
			})
		})
	}
}

func TestAHostThatFlapsOrIsNewProlongsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, agents := restarted(t, 1)
		agents[0].connect().drop()
		time.Sleep(reconnectTime - time.Second)
		agents[0].connect().drop()
		s.joined("new").connect().drop()
		equal(t, true, s.Reconnecting())
		time.Sleep(time.Second)
		equal(t, false, s.Reconnecting())
	})
}
