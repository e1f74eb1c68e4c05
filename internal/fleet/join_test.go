package fleet

import (
	"errors"
	"testing"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/wire"
)

func (a *agent) wantShutOut(reason string) {
	a.t.Helper()
	for _, path := range []string{wire.PathStream, wire.PathFiles + digest.Of(nil), wire.PathSoftware + digest.Of(nil)} {
		a.get(path).want(403, reason)
	}
}

func TestOneTokenAdmitsManyHosts(t *testing.T) {
	s := serve(t)
	token, id := s.token("", time.Hour)
	w2, w1 := s.newAgent("w2"), s.newAgent("w1")
	w1.wantShutOut("howdah token create")
	w2.join(token).want(200, "")
	w1.join(token).want(200, "")
	check(t, s.auth.Revoke(s.ctx, id))

	hosts := s.Hosts()
	equal(t, 2, len(hosts))
	equal(t, Host{Name: "w1", JoinedAt: hosts[0].JoinedAt}, hosts[0])
	equal(t, false, hosts[0].JoinedAt.IsZero())
	w1.connect().roundTrip()
}

func TestJoinRefusals(t *testing.T) {
	s := serve(t)
	good, _ := s.token("", time.Hour)
	expired, _ := s.token("", time.Nanosecond)
	forW2, _ := s.token("w2", time.Hour)
	revoked, id := s.token("", time.Hour)
	check(t, s.auth.Revoke(s.ctx, id))

	a := s.newAgent("w1")
	a.join(expired).want(403, "expired")
	a.join(revoked).want(403, "howdah token create")
	a.join(wire.JoinToken{CAFingerprint: good.CAFingerprint, Secret: "mistyped"}).want(403, "unknown")
	a.join(forW2).want(403, "only host w2")
	for _, name := range []string{"", "W1", "a/b", "w1.", "w\x001"} {
		s.newAgent(name).join(good).want(400, "not a valid host name")
	}
	a.postJoin([]byte("{")).want(400, "cannot read")
	a.postJoin([]byte(`{"name": "w1", "secret": "`+good.Secret+`"}`)).want(400, "certificate request")
	equal(t, 0, len(s.Hosts()))
}

func TestNameBelongsToItsKey(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := serveOn(t, database)
		original, reinstalled := s.joined("w1"), s.newAgent("w1")
		link := original.connect()

		general, _ := s.token("", time.Hour)
		reinstalled.join(general).want(409, "`howdah token create --host w1`")
		original.join(general).want(200, "") // as after a lost reply
		link.roundTrip()

		named, _ := s.token("w1", time.Hour)
		reinstalled.join(named).want(200, "")
		equal(t, false, s.host("w1").Online)
		link.wantClosed("another machine")
		original.wantShutOut("another machine has joined as w1")
		reinstalled.connect().roundTrip()

		s.stop()
		s = serveOn(t, database)
		original.server, reinstalled.server = s, s
		original.wantShutOut("another machine has joined as w1")
		reinstalled.connect().roundTrip()
	})
}

func TestRemove(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := serveOn(t, database)
		a := s.joined("w1")
		link, beforeHello := a.connect(datanode("w1", wire.Healthy)), a.dial()
		call := s.start(s.ctx, "w1", wire.Task{}, time.Hour)
		link.next()

		check(t, s.Remove(s.ctx, "w1"))
		call.wantError(t, db.ErrNotFound)
		link.wantClosed("removed")
		beforeHello.send(wire.FromAgent{Hello: &wire.Hello{Protocol: wire.Protocol}})
		beforeHello.wantClosed("removed")
		a.wantShutOut("host w1 was removed")
		equal(t, true, errors.Is(s.Remove(s.ctx, "w1"), db.ErrNotFound))

		s.stop()
		s = serveOn(t, database)
		a.server = s
		equal(t, 0, len(s.Hosts()))
		s.joined("w1")
		a.wantShutOut("another machine")
	})
}

func TestJoinDuringADatabaseOutageIsNotRefused(t *testing.T) {
	s := serve(t)
	token, _ := s.token("", time.Hour)
	a := s.newAgent("w1")
	restore := s.breakHostsTable()
	a.join(token).want(500, "see its log")
	equal(t, 0, len(s.Hosts()))
	restore()
	a.join(token).want(200, "")
}
