package ambari

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/inprocess"
)

// largestBody has room for a blueprint that a large cluster has exported.
const largestBody = 8 << 20

// call is one request to the part of Ambari's API that is not the store.
type call struct {
	Domains
	ledger
	ctx    context.Context
	howdah *client.Client
	method string
	// base is the URL of Prefix, and path has the parts that follow it.
	base  string
	path  []string
	query query
	body  []byte
}

// answer has no body if that is nil.
type answer struct {
	status int
	body   any
}

func rebuffed(status int, format string, args ...any) error {
	return &rebuff{status, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return rebuffed(http.StatusBadRequest, format, args...)
}

func notFound(format string, args ...any) error {
	return rebuffed(http.StatusNotFound, "The requested resource doesn't exist: "+format, args...)
}

const pointer = "Howdah has only the everyday calls of Ambari's API, and " + client.Prefix + "/openapi.json lists its own"

func (c *call) unsupported() error {
	return rebuffed(http.StatusNotFound, "%s %s/%s is not supported: %s", c.method, Prefix, strings.Join(c.path, "/"), pointer)
}

func (a *api) automate(w http.ResponseWriter, r *http.Request) {
	var done answer
	c, err := a.newCall(r)
	if err == nil {
		done, err = c.serve()
	}
	if err != nil {
		failure := a.rebuffOf(r, err)
		if done = (answer{failure.Status, failure}); failure.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
	}
	if done.body == nil {
		w.WriteHeader(done.status)
		return
	}
	content, err := layOut(done.body)
	if err != nil {
		a.abort(r, err)
	}
	if c == nil {
		a.interrupt(w, r, done.status, content)
	} else {
		a.reply(w, r, done.status, content)
	}
}

func (a *api) rebuffOf(r *http.Request, err error) *rebuff {
	if own, isOwn := errors.AsType[*rebuff](err); isOwn {
		return own
	}
	switch refusal, refused := errors.AsType[*client.Error](err); {
	case refused && refusal.Status == http.StatusUnprocessableEntity:
		return &rebuff{http.StatusBadRequest, refusal.Message}
	case refused:
		return &rebuff{refusal.Status, refusal.Message}
	case r.Context().Err() != nil:
		return &rebuff{http.StatusServiceUnavailable, "the server is stopping"}
	}
	a.logFault(r, err)
	return &rebuff{http.StatusInternalServerError, "the server failed; its log has the cause"}
}

func (a *api) newCall(r *http.Request) (*call, error) {
	r, err := a.admit(r, routeOf(r))
	if err != nil {
		return nil, err
	}
	c := &call{Domains: a.Domains, ledger: ledger{a.DB}, ctx: r.Context(), method: r.Method, base: "http://" + r.Host + Prefix}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		c.base = "https://" + r.Host + Prefix
	}
	// It needs no token, as the caller is in the context.
	if c.howdah, err = inprocess.Client(a.API, r.RemoteAddr, ""); err != nil {
		return nil, err
	}
	// Nothing has such a name, and PostgreSQL would fail rather than say so.
	if !isPlain(r.URL.Path) {
		return nil, notFound("%s", r.URL.EscapedPath())
	}
	c.path = strings.FieldsFunc(strings.TrimPrefix(r.URL.Path, Prefix), func(r rune) bool { return r == '/' })
	text, err := url.QueryUnescape(r.URL.RawQuery)
	if err != nil {
		return nil, invalid("cannot read the query: %v", err)
	}
	if c.query, err = parseQuery(text); err != nil {
		return nil, err
	}
	// The content type says nothing, as curl -d calls any body a form.
	if c.body, err = io.ReadAll(io.LimitReader(r.Body, largestBody+1)); err != nil {
		return nil, invalid("cannot read the request's body: %v", err)
	} else if len(c.body) > largestBody {
		return nil, rebuffed(http.StatusRequestEntityTooLarge, "a body can have at most %d MiB", largestBody>>20)
	}
	return c, nil
}

func isPlain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func (c *call) href(parts ...string) string {
	href := c.base
	for _, part := range parts {
		href += "/" + url.PathEscape(part)
	}
	return href
}

// route returns the method and the path, with * in the place of each name.
func (c *call) route() string {
	route := c.method + " "
	for i, part := range c.path {
		if i%2 == 1 {
			part = "*"
		}
		route += "/" + part
	}
	return route
}

func (c *call) serve() (answer, error) {
	switch strings.TrimSuffix(c.route(), "/*") {
	case "PUT /clusters/*/services", "PUT /clusters/*/components", "PUT /clusters/*/services/*/components",
		"PUT /clusters/*/host_components", "PUT /clusters/*/hosts/*/host_components":
		return c.inCluster((*cluster).setState)
	case "PUT /clusters/*/hosts":
		return c.inCluster((*cluster).setRacks)
	}
	switch c.route() {
	case "POST /blueprints/*":
		return c.addBlueprint()
	case "DELETE /blueprints/*":
		return answer{status: http.StatusOK}, c.howdah.DeleteBlueprint(c.ctx, c.path[1])
	case "POST /clusters/*":
		return c.createCluster()
	case "GET /clusters/*":
		if c.query.options["format"] != "" {
			return c.inCluster((*cluster).export)
		}
	case "PUT /clusters/*":
		return c.inCluster((*cluster).setConfig)
	case "POST /clusters/*/config_groups", "PUT /clusters/*/config_groups/*":
		return c.inCluster((*cluster).putGroups)
	case "DELETE /clusters/*/config_groups/*":
		return c.inCluster((*cluster).deleteGroup)
	case "POST /clusters/*/requests":
		return c.inCluster((*cluster).command)
	case "PUT /clusters/*/requests/*":
		return c.inCluster((*cluster).abort)
	}
	if c.method != http.MethodGet {
		return answer{}, c.unsupported()
	}
	return c.read()
}

func (c *call) inCluster(handle func(*cluster) (answer, error)) (answer, error) {
	found, err := c.cluster(c.path[1])
	if err != nil {
		return answer{}, err
	}
	return handle(found)
}
