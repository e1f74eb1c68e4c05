package integration

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

// request is a call of the API without package client.
type request struct {
	method, path, body string
	token, key         string
	into               any
}

// send returns a refusal as a *client.Error, having checked that it has exactly that form.
func (s *site) send(r request) error {
	s.t.Helper()
	sent, err := http.NewRequestWithContext(s.ctx, r.method, s.info.URL+client.Prefix+r.path, strings.NewReader(r.body))
	check(s.t, err)
	sent.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		sent.Header.Set("Authorization", "Bearer "+r.token)
	}
	if r.key != "" {
		sent.Header.Set("Idempotency-Key", r.key)
	}
	response, err := s.web().Do(sent)
	check(s.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	check(s.t, err)
	if response.StatusCode < http.StatusBadRequest {
		return json.Unmarshal(body, r.into)
	}
	refusal, decoder := &client.Error{}, json.NewDecoder(strings.NewReader(string(body)))
	decoder.DisallowUnknownFields()
	contentType := response.Header.Get("Content-Type")
	if decoder.Decode(refusal) != nil || refusal.Status != response.StatusCode || refusal.Message == "" || contentType != "application/json" {
		s.t.Fatalf("%s %s: got %s as %s, want the JSON form of an error: %s", r.method, r.path, response.Status, contentType, body)
	}
	return refusal
}

// bodyFor returns the least that a route takes.
func bodyFor(path string) string {
	const publicKey = `"public_key": "CQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="`
	if strings.HasPrefix(path, "/operations/") && strings.HasSuffix(path, "/setup") {
		return "{}"
	}
	if strings.HasPrefix(path, "/blueprints/") {
		return `{"template": "e30="}`
	}
	if name, isUser := strings.CutPrefix(path, "/users/"); isUser && strings.HasSuffix(name, "/password") {
		return `{"password": "long enough"}`
	}
	for end, fields := range map[string]string{
		"/resolve":     `"outcome": "applied", "reason": "I looked"`,
		"/config":      `"base": 1`,
		"/file":        `"base": 1, "file": "e30="`,
		"/rollback":    `"base": 1, "to": 1`,
		"/adopt":       `"host": "m1"`,
		"/maintenance": `"hosts": ["m1"]`,
		"/rack-move":   `"hosts": ["m1"], "rack": "/r1"`,
		"/rack-import": `"table": {"m1": "/r1"}`,
		"/start":       `"instances": ["a"]`,
		"/stop":        `"instances": ["a"]`,
		"/purge":       `"names": ["a"]`,
		"/secrets/any": `"generate": true`,
		"/reveal":      publicKey,
		"/setup":       publicKey + `, "machine": {"conf_dir": "/c", "work_dir": "/w", "log_dir": "/l"}`,
	} {
		if strings.HasSuffix(path, end) {
			return "{" + fields + "}"
		}
	}
	return "{}"
}

// routes lists what the OpenAPI document describes, with a value for each parameter.
func (s *site) routes(parameter string) (routes []request) {
	s.t.Helper()
	var document struct{ Paths map[string]map[string]any }
	check(s.t, s.send(request{method: "GET", path: "/openapi.json", into: &document}))
	for path, methods := range document.Paths {
		path = strings.Replace(path, "/secrets/{name}", "/secrets/any", 1) // setting one takes a new name, which must be valid
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimPrefix(path, client.Prefix), parameter)
		for method := range methods {
			routes = append(routes, request{method: strings.ToUpper(method), path: path, body: bodyFor(path)})
		}
	}
	if len(routes) < 15 {
		s.t.Fatalf("the document has only the routes %v", routes)
	}
	return routes
}

func TestEveryRouteButLoginNeedsAToken(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		join := s.agentConfig("m1").Token
		revoked, err := s.api.CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenAPI})
		check(t, err)
		check(t, errorOf(s.client(revoked.Secret).Hosts(s.ctx)))
		check(t, s.api.RevokeToken(s.ctx, revoked.ID))

		refusals := map[string]string{"": "needs a token", "made-up": "unknown", revoked.Secret: "revoked", join: "this is a join token"}
		for _, route := range s.routes("x") {
			for token, reason := range refusals {
				if route.token = token; !strings.HasPrefix(route.path, "/login") {
					wantRefusal(t, s.send(route), http.StatusUnauthorized, reason)
				}
			}
		}
		check(t, s.client("").Healthy(s.ctx))
	})
}

func TestUnknownNamesAreNotFoundWhateverTheyHold(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		for _, name := range []string{"nothing", "no%00thing", "no%FFthing"} {
			for _, route := range s.routes(name) {
				if route.token = s.token; strings.Contains(route.path, name) {
					if refusal, _ := errors.AsType[*client.Error](s.send(route)); refusal.Status != http.StatusNotFound {
						t.Errorf("%s %s: got %#v", route.method, route.path, refusal)
					}
				}
			}
		}
	})
}

func TestErrorsHaveOneForm(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		for _, bad := range []struct {
			method, path, body string
			status             int
			message            string
		}{
			{"GET", "/nowhere", "", http.StatusNotFound, "no route"},
			{"PUT", "/hosts", "", http.StatusNotFound, "no route PUT"},
			{"GET", "/operations?limit=0", "", http.StatusUnprocessableEntity, "query.limit"},
			{"POST", "/tokens", "{", http.StatusBadRequest, "body"},
			{"POST", "/tokens", `{"kind": "login", "ttl_seconds": 1}`, http.StatusUnprocessableEntity, "body.kind"},
			{"POST", "/tokens", `{"kind": "join", "ttl_seconds": 0}`, http.StatusBadRequest, "must expire"},
			{"POST", "/plans", "", http.StatusBadRequest, "body"},
			{"POST", "/plans", "name: [", http.StatusUnprocessableEntity, ""},
			{"POST", "/plans", `{name: "a\0b", hosts: [m1], services: {}}`, http.StatusUnprocessableEntity, "cannot name a cluster"},
		} {
			wantRefusal(t, s.send(request{method: bad.method, path: bad.path, body: bad.body, token: s.token}), bad.status, bad.message)
		}
	})
}

func TestARefusalNeverRepeatsAPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open()
	for _, body := range []string{`{"password": "hunter22"}`, `{"user": "admin", "password": "hunter22"`, `{"user": "admin", "password": "hunter22"}`} {
		if err := s.send(request{method: "POST", path: "/login", body: body}); strings.Contains(err.Error(), "hunter22") {
			t.Errorf("the refusal is %q", err)
		}
	}
}

func TestAStackIsAStringInTheAPI(t *testing.T) {
	scenario(t, func(t *testing.T, s *site) {
		var releases client.List[struct{ Services []struct{ Stack string } }]
		check(t, s.send(request{method: "GET", path: "/store/releases", token: s.token, into: &releases}))
		wantEqual(t, "a service's stack", releases.Items[0].Services[0].Stack, "HOWDAH/1.0")

		var document struct {
			Components struct {
				Schemas map[string]struct{ Properties map[string]struct{ Type any } }
			}
		}
		check(t, s.send(request{method: "GET", path: "/openapi.json", into: &document}))
		wantEqual(t, "its documented type", document.Components.Schemas["ReleaseService"].Properties["stack"].Type, any("string"))
	})
}
