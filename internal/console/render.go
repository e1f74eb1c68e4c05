package console

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"howdah.dev/howdah/client"
)

//go:embed templates
var templateFiles embed.FS

// link is a crumb, a tab or an entry of the menu.
type link struct {
	Text, Path string
	Current    bool
}

// page is what a template is given. A handler fills in the first group.
type page struct {
	Title, Section string
	// State goes beside the title.
	State        string
	Crumbs, Tabs []link
	// Live has the page fetch itself again every few seconds, and Events whenever that stream says so.
	Live   bool
	Events string
	// Then is the whole of a page that has left out what is slow.
	Then string
	Data any

	Language, Theme, User, Here, Notice string
	Token, Key                          string
	Problem                             *client.Error
	Login                               client.Token
	// Acts means that the visitor may change what the page is about.
	Acts bool
	// Form is what was asked or posted.
	Form url.Values
}

// templates holds each page in each language, once it has been asked for.
var templates sync.Map

func templateOf(name string, w words) (*template.Template, error) {
	key := [2]string{name, w.language}
	if known, found := templates.Load(key); found {
		return known.(*template.Template), nil
	}
	parsed, err := template.New("layout.html").Funcs(w.functions()).ParseFS(templateFiles, "templates/layout.html", "templates/parts/*.html", "templates/"+name+".html")
	if err == nil {
		templates.Store(key, parsed)
	}
	return parsed, err
}

func (v *visit) show(name string, p page) error {
	p.Language, p.Theme, p.User, p.Here = v.language, v.cookie(cookieTheme), v.login.User, v.r.URL.RequestURI()
	p.Token, p.Key, p.Problem, p.Form = v.formToken(), rand.Text(), v.problem, v.r.Form
	p.Login, p.Acts = v.login, v.acts()
	if !v.posted() {
		p.Notice = v.say(notices[v.field("done")])
	}
	status := http.StatusOK
	if v.problem != nil {
		status = cmp.Or(v.problem.Status, http.StatusBadRequest)
		if wait := v.problem.RetryAfter; wait > 0 {
			v.w.Header().Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
		}
	}
	if v.posted() { // a refresh would take the answer away
		p.Live, p.Events = false, ""
	}
	parsed, err := templateOf(name, v.words)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := parsed.Execute(&text, p); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = v.w.Write(text.Bytes()) // the browser has gone if this fails
	return nil
}

// tabs marks the link whose path is current.
func tabs(current string, links ...link) []link {
	for i := range links {
		links[i].Current = links[i].Path == current
	}
	return links
}

// path joins the parts of one of the console's paths.
func path(parts ...string) (joined string) {
	for _, part := range parts {
		joined += "/" + url.PathEscape(part)
	}
	return joined
}

func targetPath(target client.Target, below ...string) string {
	if target.Service == "" {
		return path("clusters", target.Cluster) + path(below...)
	}
	return path("clusters", target.Cluster, "services", target.Service) + path(below...)
}

// withQuery sets names to values in a path's query. An empty value removes the name.
func withQuery(address string, pairs ...string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	query := parsed.Query()
	query.Del("done")
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	parsed.RawQuery = query.Encode()
	return parsed.String()
}
