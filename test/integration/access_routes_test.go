package integration

import (
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/console"
)

const userPassword = "battery staple"

// userWith adds a user, and returns the secret of a login.
func (s *site) userWith(name string, roles ...string) string {
	s.t.Helper()
	check(s.t, errorOf(s.api.AddUser(s.ctx, client.UserRequest{Name: name, Password: userPassword, Roles: roles})))
	login, err := s.client("").Login(s.ctx, client.Credentials{User: name, Password: userPassword})
	check(s.t, err)
	return login.Secret
}

func isForbidden(err error) bool {
	refusal, refused := errors.AsType[*client.Error](err)
	return refused && refusal.Status == http.StatusForbidden
}

// The expectations go by the look of a route, and not by the policy that they check.
var (
	ownAffairs     = regexp.MustCompile(`^\w+ /(login|token|password)`)
	sensitiveRead  = regexp.MustCompile(`^GET (/clusters/.*/(log|drift|racks/(audit|what-if|explain))|/plans/.*|/software/\w+)$`)
	ordinaryRead   = regexp.MustCompile(`^(GET /(servers|clusters|hosts|summaries|alerts|prometheus|operations|blueprints|store/(releases|snapshots|plans))|POST /blueprint-conversions)`)
	aboutTheShop   = regexp.MustCompile(`^\w+ (/clusters/shop(/|$)|/plans/|/operations/[^/]+(/(cancel|resume|timeline|hooks|handoff))?$)`)
	forAnyOperator = regexp.MustCompile(`^(POST /plans|GET /software/x)$`)
)

func mayCall(role, call string) bool {
	views := ordinaryRead.MatchString(call) && !sensitiveRead.MatchString(call) && !strings.HasSuffix(call, "/setup")
	switch {
	case role == "administrator" || ownAffairs.MatchString(call):
		return true
	case role == "operator:shop":
		return views || aboutTheShop.MatchString(call) || forAnyOperator.MatchString(call)
	case role == "operator:other":
		return views || forAnyOperator.MatchString(call)
	case role == "viewer:shop":
		return views && aboutTheShop.MatchString(call)
	}
	return views && role == "viewer"
}

func TestEveryRouteOfTheAPIAsEachRole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open()
	plan := s.plan("{name: shop, hosts: [], services: {}}")
	operation := s.succeed(s.submit(plan))
	named := strings.NewReplacer("/clusters/x", "/clusters/shop", "/operations/x", "/operations/"+operation.ID)

	for i, role := range []string{"viewer:other", "viewer:shop", "viewer", "operator:other", "operator:shop", "administrator"} {
		token := s.userWith(fmt.Sprint("user", i), role)
		for _, route := range s.routes("x") {
			if rest, isPlan := strings.CutPrefix(route.path, "/plans/x"); isPlan {
				route.path = "/plans/" + plan.ID + rest
			}
			route.path, route.token, route.body = named.Replace(route.path), token, "{" // whatever gets in does nothing
			call, err := route.method+" "+route.path, s.send(route)
			if isForbidden(err) == mayCall(role, call) {
				t.Errorf("%s: %s gave %v", role, call, err)
			}
		}
	}
}

func TestEveryCallOfAmbariAsEachRole(t *testing.T) {
	withAmbariClient(t, func(t *testing.T, a ambariClient) {
		a.site.apply("{name: shop, hosts: [], services: {}}")
		clusterChanges := []string{"PUT /clusters/shop", "PUT /clusters/shop/services", "POST /clusters/shop/requests", "POST /clusters/shop/config_groups"}
		reads := append(slices.DeleteFunc(slices.Clone(storeCalls), func(call string) bool { return !strings.HasPrefix(call, "GET ") }), "GET /clusters", "GET /clusters/shop")
		all := slices.Concat(storeCalls, reads, clusterChanges, []string{"POST /blueprints/x", "DELETE /blueprints/x"})
		for role, allowed := range map[string][]string{
			"viewer:shop": nil, "viewer": reads, "operator:other": reads, "operator:shop": slices.Concat(reads, clusterChanges), "administrator": all,
		} {
			name := strings.ReplaceAll(role, ":", "-")
			for _, login := range []string{"Bearer " + a.site.userWith(name, role), basicLogin(name + ":" + userPassword)} {
				for _, call := range all {
					if reply := a.send(call, "", "Authorization", login); (reply.status == http.StatusForbidden) == slices.Contains(allowed, call) {
						t.Errorf("%s: %s gave %d %v", role, call, reply.status, reply.body)
					}
				}
			}
		}
	})
}

// browser keeps cookies, follows redirects, and runs no script.
type browser struct {
	*site
	http *http.Client
}

func (s *site) browser(login string) browser {
	jar, err := cookiejar.New(nil)
	check(s.t, err)
	address, err := url.Parse(s.info.URL)
	check(s.t, err)
	jar.SetCookies(address, []*http.Cookie{{Name: "howdah-login", Value: login}})
	return browser{s, &http.Client{Jar: jar}}
}

// visit posts the form, if there is one.
func (b browser) visit(path string, form url.Values) (status int, page string) {
	b.t.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == nil]
	sent, err := http.NewRequestWithContext(b.ctx, method, b.info.URL+path, strings.NewReader(form.Encode()))
	check(b.t, err)
	sent.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := b.http.Do(sent)
	check(b.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	check(b.t, err)
	return response.StatusCode, string(body)
}

var (
	pageLink    = regexp.MustCompile(`<a [^>]*href="(/[^"]*)"`)
	pageButton  = regexp.MustCompile(`<button[^>]*>([^<]*)`)
	formToken   = regexp.MustCompile(`name="token" value="(\w+)"`)
	pathPart    = regexp.MustCompile(`\{[^}]*\}`)
	mildButtons = []string{"", "Auto", "Light", "Dark", "English", "简体中文", "Log out", "Filter", "Search", "Compare", "Discard it", "Ask the masters now", "Download the client config"}
)

func (b browser) token() string {
	_, page := b.visit("/login/cli", nil)
	return formToken.FindStringSubmatch(page)[1]
}

// crawl follows every link, and returns the pages by their paths.
func (b browser) crawl() map[string]string {
	b.t.Helper()
	pages := map[string]string{}
	for queue := [][2]string{{"/", ""}}; len(queue) > 0; queue = queue[1:] {
		link, from := queue[0][0], queue[0][1]
		path, _, _ := strings.Cut(link, "?")
		if _, seen := pages[path]; seen {
			continue
		}
		status, page := b.visit(link, nil)
		if pages[path] = page; status == http.StatusForbidden || status >= http.StatusInternalServerError {
			b.t.Errorf("%s offers %s, which gives %d", from, link, status)
		}
		for _, found := range pageLink.FindAllStringSubmatch(page, -1) {
			queue = append(queue, [2]string{html.UnescapeString(found[1]), path})
		}
	}
	return pages
}

func TestEveryRouteOfTheConsoleAsEachRole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open("m1", "w1", "w2")
	s.given(shop)
	plan := s.plan(shopWith("master: {mode: fast}"))
	operation := s.succeed(s.submit(plan))
	named := strings.NewReplacer("{cluster}", "shop", "{service}", "store", "{host}", "m1", "/packs/{name}/{version}", "/packs/toy/1.0.0", "{name}", "store",
		"/operations/{id}", "/operations/"+operation.ID, "/store/plans/{id}", "/store/plans/x", "/plans/{id}", "/plans/"+plan.ID, "{$}", "")

	for _, role := range []string{"viewer", "operator:other"} {
		name := strings.ReplaceAll(role, ":", "-")
		b := s.browser(s.userWith(name, role))
		for path, page := range b.crawl() {
			for _, button := range pageButton.FindAllStringSubmatch(page, -1) {
				if !slices.Contains(mildButtons, button[1]) {
					t.Errorf("%s offers a %s to %q", path, role, button[1])
				}
			}
		}
		token := b.token()
		for _, pattern := range console.Patterns() {
			method, path, _ := strings.Cut(pathPart.ReplaceAllString(named.Replace(pattern), "x"), " ")
			if strings.HasPrefix(path, "/log") || path == "/preferences" {
				continue
			}
			if status, _ := b.visit(path+"?component=master&host=m1", nil); status >= http.StatusInternalServerError {
				t.Errorf("%s gives a %s %d", path, role, status)
			}
			for _, verb := range []string{"start", "apply", "save", "plan", "cancel", "join", "repair", "overwrite", "adopt", "command", "finalize", "next"} {
				if method == http.MethodPost {
					b.visit(path, url.Values{
						"token": {token}, "do": {verb}, "cluster": {"shop"}, "service": {"store"}, "secrets": {"1"}, "base": {"2"}, "to": {"1"}, "text": {shop},
						"name": {"big"}, "hosts": {"w1"}, "rack": {"/r9"}, "command": {"x"}, "snapshot": {"x"}, "new-name": {"master/mode"}, "new-value": {"slow"},
					})
				}
			}
		}
		entries, err := s.api.Audit(s.ctx, client.AuditQuery{User: name, Limit: 10_000})
		check(t, err)
		refused := map[string]bool{}
		for _, entry := range entries {
			if refused[entry.Action] = true; entry.Outcome != "refused" && entry.Action != "login" {
				t.Errorf("a %s got through: %+v", role, entry)
			}
		}
		for _, action := range []string{"start-cluster", "stop-service", "apply", "save-file", "edit-config", "reveal-record", "cancel-operation", "plan-rack-move", "get-log", "list-audit-entries"} {
			if !refused[action] {
				t.Errorf("the walk of a %s never came to %s", role, action)
			}
		}
	}

	pages := s.browser(s.userWith("olga", "operator:shop")).crawl()
	wantText(t, pages["/clusters/shop"], "Run the checks")
	wantText(t, pages["/clusters/shop/services/store/log"], "serving as")
	if strings.Contains(pages["/hosts"], "Add hosts") || pages["/audit"]+pages["/store/upload"] != "" {
		t.Error("an operator is offered what only an administrator can do")
	}
	wantText(t, s.browser(s.token).crawl()["/audit"], "olga", "Refused")
}
