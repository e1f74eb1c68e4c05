package console

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/rig"
)

type answer struct {
	status int
	header http.Header
	body   string
}

// send follows no redirect. Headers come in pairs.
func send(r *rig.Rig, method, path string, form url.Values, headers ...string) answer {
	r.T.Helper()
	request, err := http.NewRequestWithContext(r.T.Context(), method, r.API.Server()+strings.TrimPrefix(path, r.API.Server()), strings.NewReader(form.Encode()))
	r.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	r.Must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	r.Must(err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func TestTheGuards(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	logIn := func(headers ...string) *http.Cookie {
		link, err := r.API.ConsoleLink(t.Context(), time.Minute)
		r.Must(err)
		_, secret, _ := strings.Cut(link, "link=")
		r.Equal("what a link's token can ask of the API", send(r, "GET", client.Prefix+"/hosts", nil, "Authorization", "Bearer "+secret).status, http.StatusUnauthorized)
		cookie, err := http.ParseSetCookie(send(r, "GET", link, nil, headers...).header.Get("Set-Cookie"))
		r.Must(err)
		again := send(r, "GET", link, nil)
		r.Equal("a link's second use", []any{again.status, again.header.Get("Set-Cookie")}, []any{http.StatusForbidden, ""})
		return cookie
	}
	cookie, secure := logIn(), logIn("X-Forwarded-Proto", "https")
	r.Equal("the cookie", []any{cookie.HttpOnly, cookie.SameSite, secure.Secure, secure.Name}, []any{true, http.SameSiteLaxMode, true, "__Host-howdah-login"})
	own := cookie.Name + "=" + cookie.Value

	for _, path := range []string{"/", "/hosts", "/store/packs", "/clusters/a/file/download", "/operations/a/events", "/setup/a/file", "/discovery/a/b", "/nothing"} {
		r.Equal("where "+path+" leads a stranger", send(r, "GET", path, nil).header.Get("Location"), "/login?next="+url.QueryEscape(path))
	}
	r.Equal("what the cookie can ask of the API", send(r, "GET", client.Prefix+"/hosts", nil, "Cookie", own).status, http.StatusUnauthorized)
	for _, next := range []string{"//example.com", `/\example.com`, "https://example.com", "/\t/example.com", `/a/../\example.com`} {
		r.Equal("where "+next+" leads", send(r, "GET", "/login?next="+url.QueryEscape(next), nil, "Cookie", own).header.Get("Location"), "/")
	}

	page := send(r, "GET", "/hosts", nil, "Cookie", own)
	policy := page.header.Get("Content-Security-Policy")
	r.Equal("whether the policy is strict", strings.HasPrefix(policy, "default-src 'none';") && !strings.Contains(policy, "unsafe"), true)
	token := regexp.MustCompile(`name="token" value="(\w+)"`).FindStringSubmatch(page.body)[1]
	join := func(token string, headers ...string) int {
		return send(r, "POST", "/hosts", url.Values{"do": {"join"}, "token": {token}}, headers...).status
	}
	r.Equal("the answers without the token, with another login's, from another site and from another port", []int{
		join("", "Cookie", own), join(token, "Cookie", cookie.Name+"="+secure.Value),
		join(token, "Cookie", own, "Sec-Fetch-Site", "cross-site"), join(token, "Cookie", own, "Origin", "http://127.0.0.1:9870"),
		send(r, "POST", "/store/upload", nil, "Cookie", own, "Content-Type", "multipart/form-data; boundary=x").status,
	}, []int{403, 403, 403, 403, 403})
	r.Equal("whether that has made a token", strings.Contains(r.Howdah("token", "list").Succeeds().Stdout, "join"), false)
	r.Equal("the answer to the page's own form", join(token, "Cookie", own), http.StatusOK)

	send(r, "POST", "/logout", url.Values{"token": {token}}, "Cookie", own)
	r.Equal("the answer to a cookie that has logged out", send(r, "GET", "/", nil, "Cookie", own).status, http.StatusSeeOther)
}

func TestTheBrowserChoosesTheLanguage(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	b := newBrowser(&r.Runner, r.API.Server(), "zh-CN,zh,en")
	b.visit(strings.TrimSpace(r.Howdah("console").Succeeds().Stdout), "overview-chinese", "两步创建第一个集群")
	b.press("English")
	b.shows("Two steps to your first cluster")
	b.press("Dark")
	b.Equal("the page's colour", ask[string](b, `() => getComputedStyle(document.body).backgroundColor`), "rgb(16, 18, 32)")
}
