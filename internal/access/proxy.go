package access

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/limit"
)

// BehindProxies gives a request from a trusted proxy the address of the proxy's client.
// It reads X-Forwarded-For from its end, as a client can write anything before that.
func BehindProxies(next http.Handler, proxies []netip.Prefix) http.Handler {
	if len(proxies) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(r.Context())
		for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
			from, _ := netip.ParseAddr(limit.Host(r.RemoteAddr))
			before, err := netip.ParseAddr(limit.Host(strings.TrimSpace(hop)))
			if err != nil || !slices.ContainsFunc(proxies, func(proxy netip.Prefix) bool { return proxy.Contains(from) }) {
				break
			}
			r.RemoteAddr = netip.AddrPortFrom(before, 0).String()
		}
		next.ServeHTTP(w, r)
	})
}
