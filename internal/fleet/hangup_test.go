package fleet

import (
	"crypto/tls"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/wire/wiretest"
)

func TestOnlyAFailedConnectionIsWorthAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var warnings strings.Builder
		listener := wiretest.Listen(64 << 10)
		s := serveAt(t, dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db")), listener, time.Hour)
		synctest.Wait()
		s.dial = listener.Dial
		*s.log = *slog.New(slog.NewTextHandler(&warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))

		s.joined("w1").dial().drop()
		probe, err := listener.Dial(s.ctx, "", "")
		check(t, err)
		check(t, probe.Close())
		synctest.Wait()
		equal(t, "", warnings.String())

		doubter, err := listener.Dial(s.ctx, "", "")
		check(t, err)
		wantText(t, tls.Client(doubter, &tls.Config{ServerName: "another"}).HandshakeContext(s.ctx), "certificate")
		_, _ = io.Copy(io.Discard, doubter)
		synctest.Wait()
		if got := warnings.String(); !strings.Contains(got, "bad certificate") {
			t.Errorf("an agent that doubts the server left %q", got)
		}
	})
}
