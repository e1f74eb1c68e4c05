package fleet

import (
	"crypto/tls"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
)

func TestOnlyAFailedConnectionIsWorthAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var warnings strings.Builder
		s := serveInMemory(t)
		synctest.Wait()
		*s.log = *slog.New(slog.NewTextHandler(&warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))

		s.joined("w1").dial().drop()
		probe, err := s.dial(s.ctx, "", "")
		check(t, err)
		check(t, probe.Close())
		synctest.Wait()
		equal(t, "", warnings.String())

		doubter, err := s.dial(s.ctx, "", "")
		check(t, err)
		wantText(t, tls.Client(doubter, &tls.Config{ServerName: "another"}).HandshakeContext(s.ctx), "certificate")
		_, _ = io.Copy(io.Discard, doubter)
		synctest.Wait()
		if got := warnings.String(); !strings.Contains(got, "bad certificate") {
			t.Errorf("an agent that doubts the server left %q", got)
		}
	})
}
