package integration

import (
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

// probe sends a request with headers given in pairs, and returns the whole answer.
func (s *site) probe(call, body string, header ...string) (status int, retryAfter, text string) {
	s.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	sent, err := http.NewRequestWithContext(s.ctx, method, s.info.URL+path, strings.NewReader(body))
	check(s.t, err)
	for i := 0; i < len(header); i += 2 {
		sent.Header.Set(header[i], header[i+1])
	}
	response, err := s.web().Do(sent)
	check(s.t, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	check(s.t, err)
	return response.StatusCode, response.Header.Get("Retry-After"), string(content)
}

func TestInputIsTakenUpToItsLimitAndNoFurther(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open()
	padded := func(text string) func(int) string {
		return func(size int) string { return text + strings.Repeat(" ", size-len(text)) }
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, edge := range []struct {
		call    string
		body    func(int) string
		most    int
		status  int
		message string
	}{
		{"POST " + client.Prefix + "/login", padded("{}"), 16 << 10, 413, "too large"},
		{"POST " + client.Prefix + "/tokens", padded("{}"), 1 << 20, 413, "too large"},
		{"POST " + client.Prefix + "/tokens", nested, 64, 400, "more than 64 levels"},
		{"PUT " + client.Prefix + "/clusters/shop/file", padded("{}"), 16 << 20, 413, "too large"},
		{"POST " + client.Prefix + "/plans", padded("a: b #"), 8 << 20, 413, "too large"},
		{"POST " + client.Prefix + "/plans", nested, 64, 422, "more than 64 levels"},
		{"POST /api/v1/mpack_plans", padded("{}"), 1 << 20, 413, "at most 1 MiB"},
		{"POST /api/v1/mpack_plans", nested, 64, 400, "more than 64 levels"},
		{"PUT /api/v1/clusters/shop", padded("{}"), 8 << 20, 413, "at most 8 MiB"},
		{"POST /api/v1/clusters/shop", nested, 64, 400, "more than 64 levels"},
	} {
		for _, size := range []int{edge.most, edge.most + 1} {
			status, _, text := s.probe(edge.call, edge.body(size), "Authorization", "Bearer "+s.token, "Content-Type", "application/json")
			if refused := status == edge.status && strings.Contains(text, edge.message); refused != (size > edge.most) {
				t.Errorf("%s with %d: got %d %.200s", edge.call, size, status, text)
			}
		}
	}
	for size, want := range map[int]int{64 << 10: http.StatusOK, 72 << 10: http.StatusRequestHeaderFieldsTooLarge} { // net/http allows up to 8 KiB more
		status, _, _ := s.probe("GET /healthz", "", "X-Padding", strings.Repeat("x", size))
		wantEqual(t, "the status for a header", status, want)
	}
	for size, want := range map[int]int{64 << 10: http.StatusForbidden, 64<<10 + 1: http.StatusRequestEntityTooLarge} {
		status, _ := s.browser("").visit("/login", url.Values{"more": {strings.Repeat("x", size-len("more="))}})
		wantEqual(t, "the status for a stranger's form", status, want)
	}
	for _, size := range []int{32 << 20, 32<<20 + 1} {
		status, page := s.browser(s.token).visit("/hosts", url.Values{"more": {strings.Repeat("x", size-len("more="))}})
		wantEqual(t, "whether a user's form is too large", status == http.StatusRequestEntityTooLarge && strings.Contains(page, "limit of 32"), size > 32<<20)
	}

	const file = "{name: shop, hosts: [], services: {}}"
	s.apply(file)
	save := func(note int) error {
		return errorOf(s.api.SaveClusterFile(s.ctx, "shop", client.SaveFileRequest{Base: 1, File: []byte(file + " # again"), Note: strings.Repeat("x", note)}))
	}
	wantRefusal(t, save(2001), http.StatusBadRequest, "at most 2000 bytes")
	check(t, save(2000))

	ranges := "{name: shop, services: {}, hosts: [" + strings.Repeat(`"w[1-100000]",`, 21) + "]}"
	wantRefusal(t, errorOf(s.api.Plan(s.ctx, []byte(ranges))), http.StatusUnprocessableEntity, "more than 2000000 names")
	aliases := "{name: &a " + strings.Repeat("x", 1<<20) + ", services: {}, hosts: [" + strings.Repeat("*a,", 64) + "]}"
	wantRefusal(t, errorOf(s.api.Plan(s.ctx, []byte(aliases))), http.StatusUnprocessableEntity, "expands to more than 64 MiB")
}

func TestATokenThatAsksTooOftenWaits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.config.Access.RequestRate = 1
	s.open()
	var status int
	var retryAfter, text string
	eventually(t, "a refusal", func() bool {
		status, retryAfter, text = s.probe("GET "+client.Prefix+"/hosts", "", "Authorization", "Bearer "+s.token)
		return status != http.StatusOK
	})
	wantEqual(t, "the answer", []any{status, retryAfter}, []any{http.StatusTooManyRequests, "1"})
	wantText(t, text, "too_often", "1 requests a second")
	check(t, errorOf(s.api.Hosts(s.ctx))) // the client waits as it is told
}

func TestGuessingSlowsOnlyTheGuesser(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.config.Access.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	s.open()
	basic := func(from, password string) (int, string, string) {
		return s.probe("GET /api/v1/mpacks", "", "Authorization", basicLogin("admin:"+password), "X-Forwarded-For", "203.0.113.9, "+from)
	}
	eventually(t, "a guesser must wait", func() bool {
		status, retryAfter, _ := basic("192.0.2.1", "a guess")
		return status == http.StatusTooManyRequests && retryAfter != ""
	})
	status, _, _ := basic("192.0.2.2", adminPassword)
	wantEqual(t, "the status for another address", status, http.StatusOK)
	entries, err := s.api.Audit(s.ctx, client.AuditQuery{Outcome: "refused"})
	check(t, err)
	wantEqual(t, "who guessed", []string{entries[len(entries)-1].User, entries[len(entries)-1].Address}, []string{"admin", "192.0.2.1"})

	eventually(t, "a login must wait", func() bool {
		refusal, _ := errors.AsType[*client.Error](errorOf(s.api.Login(s.ctx, client.Credentials{User: "admin", Password: "a guess"})))
		return refusal.Code == client.CodeTooOften && refusal.RetryAfter > 0
	})
}
