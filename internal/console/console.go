// Package console serves the web pages. It is a client of the API, within the server's process and with
// the visitor's own token, so it has no rules of its own and can do nothing that the API cannot.
package console

import (
	"log/slog"
	"net/http"
)

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Config is what the console works with.
type Config struct {
	// API serves Howdah's routes and Ambari's.
	API http.Handler
	// AgentAddress is where the server listens for agents.
	AgentAddress string
	Log          *slog.Logger
}

type console struct {
	Config
	mux      *http.ServeMux
	patterns []string
}

// handler answers a visit, or returns why it cannot.
type handler func(*visit) error

// Patterns lists the routes of the pages, for a test that walks them all.
func Patterns() []string { return newConsole(Config{}).patterns }

func newConsole(config Config) *console {
	c := &console{Config: config, mux: http.NewServeMux()}
	c.mux.HandleFunc("GET /static/{version}/{name}", serveAsset)
	c.open("GET /login", showLogin, nil)
	c.open("POST /login", logIn, showLogin)
	c.open("POST /preferences", setPreferences, nil)
	c.guarded("POST /logout", logOut, nil)
	c.page("/", showNothing)
	c.page("/{$}", showOverview)
	c.page("/alerts", showAlerts)
	c.accessRoutes()
	c.clusterRoutes()
	c.configRoutes()
	c.rackRoutes()
	c.operationRoutes()
	c.hostRoutes()
	c.storeRoutes()
	c.setupRoutes()
	c.discoveryRoutes()
	return c
}

// New returns the handler of every page.
func New(config Config) http.Handler {
	protected := http.NewCrossOriginProtection().Handler(newConsole(config).mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", securityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		protected.ServeHTTP(w, r)
	})
}

func (c *console) page(path string, show handler) { c.guarded("GET "+path, show, nil) }

// form is a page that posts to itself. If the API refuses, the page comes again, with the reason and what was typed.
func (c *console) form(path string, show, act handler) {
	c.page(path, show)
	c.guarded("POST "+path, act, show)
}

// guarded needs a login and, to post, the token that only the console's own pages have.
func (c *console) guarded(pattern string, handle, again handler) {
	c.route(pattern, func(v *visit) error {
		if err := v.identify(); err != nil {
			return err
		}
		if err := v.readForm(); err != nil {
			return err
		}
		if v.r.Method == http.MethodPost {
			if err := v.checkFormToken(); err != nil {
				return err
			}
		}
		return handle(v)
	}, again)
}

func (c *console) open(pattern string, handle, again handler) {
	c.route(pattern, func(v *visit) error {
		if err := v.readForm(); err != nil {
			return err
		}
		return handle(v)
	}, again)
}

func (c *console) route(pattern string, handle, again handler) {
	c.patterns = append(c.patterns, pattern)
	c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v, err := c.newVisit(w, r)
		if err == nil {
			err = handle(v)
		}
		if again != nil && v.takeRefusal(err) {
			err = again(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}
