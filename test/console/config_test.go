package console

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"howdah.dev/howdah/client"
)

func answering(text string) string {
	return "\nevents {}\nhttp {\n  server {\n    listen 8080;\n    # </textarea>" + markup + "\n    return 200 " + text + ";\n  }\n}\n"
}

func TestAConfigFileIsEditedAndRolledBack(t *testing.T) {
	r, b := newSite(t)
	host := r.Join("h1")
	r.Apply("name: web\nhosts: [h1]\nservices: {nginx: {}}\n").Succeeds()
	const service = "/clusters/web/services/nginx"
	const editor = service + "/config/file?name=nginx-conf%2Fcontent"
	serves := func(want string) {
		r.T.Helper()
		response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + host.IP + ":8080/")
		r.Must(err)
		defer func() { _ = response.Body.Close() }()
		page, err := io.ReadAll(response.Body)
		r.Must(err)
		r.Equal("what nginx serves", string(page), want)
	}
	newest := func() int64 {
		file, err := r.API.ClusterFile(t.Context(), "web", 0)
		r.Must(err)
		return file.Version.Number
	}

	r.Step("nginx's own checker marks the line, and nothing is saved", func(*testing.T) {
		b.open(service + "/config")
		b.press("Open in the editor")
		broken := strings.Replace(answering("one"), "return", "retrun", 1)
		b.fill("text", broken)
		b.press("Check and review")
		b.shows(`unknown directive "retrun"`)
		b.Equal("the marked line", ask[string](b, `() => document.querySelector(".gutter .wrong").innerText`), "7")
		b.Equal("the text", b.value("text"), broken)
		b.Equal("the newest version", newest(), int64(1))
		b.inspect("editor")
	})
	r.Step("the corrected text is applied", func(*testing.T) {
		b.fill("text", answering("one"))
		b.fill("note", markup)
		b.press("Check and review")
		b.shows("Reload", "return 200 one")
		b.inspect("plan-config")
		b.press("Back")
		b.Equal("the text, on the way back", b.value("text"), answering("one"))
		b.press("Check and review")
		b.apply()
		serves("one")
	})
	r.Step("a text outlasts a login that has ended", func(*testing.T) {
		b.open(editor)
		b.fill("text", answering("two"))
		tokens, err := r.API.Tokens(t.Context())
		r.Must(err)
		own, err := r.API.OwnToken(t.Context())
		r.Must(err)
		for _, token := range tokens {
			if token.Kind == client.TokenLogin && token.ID != own.ID {
				r.Must(r.API.RevokeToken(t.Context(), token.ID))
			}
		}
		b.press("Save without applying")
		b.fill("password", "a guess")
		b.press("Log in")
		b.shows("The user name or the password is wrong.")
		b.inspect("login")
		b.fill("password", "an elephant never forgets")
		b.press("Log in")
		b.shows("What you typed earlier was not saved")
		b.Equal("the text", b.value("text"), answering("two"))
	})
	r.Step("someone else's change is shown before it is replaced", func(*testing.T) {
		r.Howdah("config", "set", "web/nginx", "nginx-conf/content", "--from-file", r.Write("theirs", answering("theirs"))).Succeeds()
		b.press("Check and review")
		b.shows("admin has since changed", "return 200 theirs;")
		b.Equal("the text", b.value("text"), answering("two"))
		b.inspect("editor-conflict")
		b.press("Check and review")
		b.apply()
		serves("two")
	})
	r.Step("it is rolled back", func(*testing.T) {
		b.visit(service+"/history", "history", markup)
		b.press("Changes")
		b.Equal("the sides", ask[[]string](b, `() => [...document.querySelectorAll("del, ins")].map((one) => one.innerText.trim())`), []string{"return 200 theirs;", "return 200 two;"})
		b.inspect("diff")
		b.open(service + "/history")
		b.leave(func() { b.click(`a[href$="rollback?to=2"]`) })
		b.inspect("rollback")
		b.press("Roll back and review")
		b.apply()
		serves("one")
	})
	r.Step("an edit on the host is seen, and kept", func(*testing.T) {
		file := filepath.Join(host.Dir, "clusters/web/nginx/server/conf/nginx.conf")
		r.Must(os.WriteFile(file, []byte(answering("local")), 0o600))
		b.visit(service+"/drift", "drift", "+    return 200 local;")
		b.press("Keep it, for this host")
		b.shows("Saved as a new version", "Every file is as Howdah wrote it.")
		b.open(service)
		b.press("Review and apply")
		b.apply()
		serves("local")
	})
	r.Step("a form has the pack's types, and groups", func(*testing.T) {
		b.open(service + "/groups")
		b.fill("name", "edge")
		b.fill("hosts", "h*")
		b.press("Save the group")
		b.inspect("groups")
		b.press("Give it values")
		b.Equal("the port's input", b.count(`input[type=number][name="value:nginx-env/port"][max="65535"]`), 1)
		b.fill("value:nginx-env/check_path", "/edge")
		b.fill("new-name", "nginx-env/prot")
		b.fill("new-value", "1")
		b.press("Save without applying")
		b.shows("did you mean")
		b.Equal("what was typed", b.value("value:nginx-env/check_path"), "/edge")
		b.fill("new-name", "")
		b.fill("new-value", "")
		r.Howdah("config", "set", "web/nginx", "--group", "edge", "nginx-env/check_path=/theirs").Succeeds()
		b.press("Save without applying")
		b.shows(`Someone has saved "/theirs" here meanwhile`)
		b.press("Save without applying")
		b.inspect("config-group")
		config, err := r.API.ServiceConfig(t.Context(), client.Target{Cluster: "web", Service: "nginx"}, client.ConfigQuery{})
		r.Must(err)
		r.Equal("the group's values", config.Groups[len(config.Groups)-1].Values, map[string]string{"nginx-env/check_path": "/edge"})
	})
	r.Step("the cluster file keeps its line ends, and its mistakes have their lines", func(*testing.T) {
		const saved = "\ufeff# 中文\r\nname: web\r\nhosts: [h1]\r\nservices: {nginx: {}}\r\n"
		_, err := r.API.SaveClusterFile(t.Context(), "web", client.SaveFileRequest{Base: newest(), File: []byte(saved)})
		r.Must(err)
		b.open("/clusters/web/file")
		b.press("Save without applying")
		b.shows("There was nothing to save.")
		b.fill("text", strings.Replace(b.value("text"), "[h1]", "[h7]", 1))
		b.press("Save without applying")
		b.click("a[data-line='3']")
		b.do(chromedp.KeyEvent("x"))
		b.Equal("the third line", strings.Split(b.value("text"), "\n")[2], "x")
	})
}
