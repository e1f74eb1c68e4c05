package auth

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"howdah.dev/howdah/internal/limit"
)

func TestWrongPasswordsCostTheirAddressTime(t *testing.T) {
	g, now := &guesses{failed: map[guesser]failures{}}, time.Now()
	fail := func(user, remote string) {
		t.Helper()
		check(t, g.settle(guesserOf(user, remote), false, now))
	}
	wantWait := func(user, remote string, want time.Duration) {
		t.Helper()
		var got time.Duration
		if tooOften, waits := errors.AsType[*limit.TooOften](g.check(guesserOf(user, remote), now)); waits {
			got = tooOften.Wait
		}
		if got != want {
			t.Fatalf("%s at %s waits %s, want %s", user, remote, got, want)
		}
	}

	for port := range 5 {
		wantWait("admin", "192.0.2.1:1", 0)
		fail("admin", fmt.Sprint("192.0.2.1:", port))
	}
	if g.settle(guesserOf("admin", "192.0.2.1:1"), true, now) == nil {
		t.Error("a right guess that was sent along with the wrong ones got in")
	}
	for doubled := range 12 {
		wait := min(time.Second<<doubled, longestWait)
		wantWait("admin", "192.0.2.1:1", wait)
		now = now.Add(wait)
		fail("admin", "192.0.2.1:1")
	}
	wantWait("olga", "192.0.2.1:1", 0)

	for i := range freeForAddress {
		fail(fmt.Sprint("user", i), fmt.Sprintf("[2001:db8::%d]:1", i))
	}
	wantWait("olga", "[2001:db8::ffff]:1", time.Second)

	for i := range attackAfter {
		fail("admin", fmt.Sprintf("198.51.100.%d:1", i))
	}
	wantWait("admin", "198.51.100.1:1", longestWait)
	wantWait("admin", "203.0.113.1:1", 0)

	now = now.Add(forgetAfter + time.Second)
	fail("admin", "192.0.2.1:1")
	wantWait("admin", "192.0.2.1:1", 0)
}
