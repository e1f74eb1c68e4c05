package auth

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/db/dbtest"
)

func TestAServersCertificateRenewsItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		certificate := open(t, dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db"))).CA().Renewing("howdah.example.com")
		first, err := certificate.Get(nil)
		check(t, err)
		time.Sleep(time.Until(first.Leaf.NotAfter) - renewBefore)
		if kept, err := certificate.Get(nil); kept != first {
			t.Errorf("it was replaced early, with the error %v", err)
		}
		time.Sleep(time.Second)
		next, err := certificate.Get(nil)
		if check(t, err); !next.Leaf.NotAfter.After(first.Leaf.NotAfter) {
			t.Error("a certificate that is about to expire was kept")
		}
	})
}
