// Package limit bounds how fast, how slowly and how deeply nested input may come.
package limit

import (
	"fmt"
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// mostKeys bounds the memory of a Rate.
const mostKeys = 50_000

// TooOften is the error of whoever must wait.
type TooOften struct {
	Reason string
	Wait   time.Duration
}

// Seconds is the wait as a Retry-After header gives it.
func (e *TooOften) Seconds() int { return max(int((e.Wait+time.Second-1)/time.Second), 1) }

func (e *TooOften) Error() string { return fmt.Sprintf("%s: try again in %d s", e.Reason, e.Seconds()) }

// Rate gives each key an allowance that fills again. It is safe for concurrent use.
type Rate struct {
	perSecond rate.Limit
	burst     int
	reason    string

	lock    sync.Mutex
	buckets map[string]*rate.Limiter
}

// NewRate takes the reason that its refusals give.
func NewRate(perSecond float64, burst int, reason string) *Rate {
	return &Rate{perSecond: rate.Limit(perSecond), burst: burst, reason: reason, buckets: map[string]*rate.Limiter{}}
}

// Take uses one of a key's allowance, or returns a *TooOften.
func (r *Rate) Take(key string) error { return r.take(key, time.Now()) }

func (r *Rate) take(key string, now time.Time) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	bucket := r.buckets[key]
	if bucket == nil {
		MakeRoom(r.buckets, mostKeys, func(b *rate.Limiter) bool { return b.TokensAt(now) >= float64(r.burst) })
		bucket = rate.NewLimiter(r.perSecond, r.burst)
		r.buckets[key] = bucket
	}
	if bucket.AllowN(now, 1) {
		return nil
	}
	return &TooOften{r.reason, time.Duration((1 - bucket.TokensAt(now)) / float64(r.perSecond) * float64(time.Second))}
}

// MakeRoom frees a tenth of a map that is full: what is stale, and if need be others at random.
// To refuse new keys instead would let a flood shut everyone out.
func MakeRoom[K comparable, V any](entries map[K]V, most int, stale func(V) bool) {
	if len(entries) < most {
		return
	}
	maps.DeleteFunc(entries, func(_ K, value V) bool { return stale(value) })
	maps.DeleteFunc(entries, func(K, V) bool { return len(entries) > most-most/10 })
}

// Host takes the port off a remote address.
func Host(remote string) string {
	if address, err := netip.ParseAddrPort(remote); err == nil {
		return address.Addr().Unmap().String()
	}
	return remote
}

// Source is what a remote address counts as. One machine can have a whole /64 of IPv6.
func Source(remote string) string {
	host := Host(remote)
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return host
}
