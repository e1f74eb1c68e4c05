package doctor

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/secret"
)

// shortestCredential keeps a value such as "1" from blotting out every digit.
const shortestCredential = 4

var (
	credentialName = regexp.MustCompile(`(?i)passw|secret|token`)
	urlPassword    = regexp.MustCompile(`://[^/\s:]*:(\S+)@|[?&](?:ssl)?password=([^&\s]+)`)
)

// shapes find credentials whose values this host does not know. The first group is kept, and one named "after".
var shapes = []*regexp.Regexp{
	regexp.MustCompile(`()-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\+[nr])*`),
	// The lines of a key that has lost its start, or that a log has put its own words before.
	regexp.MustCompile(`(?m)(^|\s)[A-Za-z0-9+/]{64,76}\r?$`),
	regexp.MustCompile(`(?m)(^|\s)[A-Za-z0-9+/=]+\r?\n.*-----END [A-Z ]*PRIVATE KEY-----`),
	regexp.MustCompile(`()howdah-join\.[\w.:]+`),
	// This is how Howdah's random passwords and tokens look.
	regexp.MustCompile(`(_|\b)[A-Z2-7]{26}\b`),
	regexp.MustCompile(`()\$argon2id\$\S+`),
	regexp.MustCompile(`(://[^/\s:@]*:)\S+(?P<after>@)`),
	regexp.MustCompile(`(?i)(authorization\\?"?[:=] *\\?"?(?:\w+ )?)[^\s"\\]+`),
	regexp.MustCompile(`(?i)((?:password|passwd|secret|token|superdigest)(?:=|\\?": ?))(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\S+)`),
}

// scrubber takes secrets out of what the allow-list has let through.
type scrubber struct {
	known secret.Values
	// done spares the work for the words that the status of a large cluster repeats.
	done map[string]string
}

// newScrubber knows each value in the forms that JSON, Go's logs and HTTP give it.
// Values.Redact adds those of config files.
func newScrubber(values []string) scrubber {
	known := secret.Values{}
	for _, value := range values {
		if len(value) < shortestCredential {
			continue
		}
		asJSON, _ := json.Marshal(value) // a string
		asGo := strconv.Quote(value)
		for _, form := range []string{
			value, string(asJSON[1 : len(asJSON)-1]), asGo[1 : len(asGo)-1], url.QueryEscape(value), url.PathEscape(value),
			base64.RawStdEncoding.EncodeToString([]byte(value)),
		} {
			known[form] = form
		}
	}
	return scrubber{known: known, done: map[string]string{}}
}

func (s scrubber) text(text string) string {
	text = s.known.Redact(secret.Mask(text))
	for _, shape := range shapes {
		text = shape.ReplaceAllString(text, "${1}"+secret.Hidden+"${after}")
	}
	return text
}

// data scrubs the strings of decoded JSON, before their encoding can disguise anything.
func (s scrubber) data(data any) any {
	switch data := data.(type) {
	case string:
		if _, seen := s.done[data]; !seen {
			s.done[data] = s.text(data)
		}
		return s.done[data]
	case []any:
		for n, item := range data {
			data[n] = s.data(item)
		}
	case map[string]any:
		for key, item := range data {
			data[key] = s.data(item)
		}
	}
	return data
}

// credentials lists the secret values that can be found on this host.
func (h *Host) credentials() []string {
	values := []string{h.options.Token}
	for _, d := range []daemon{h.agent, h.server} {
		values = slices.Concat(values, credentialsIn(d.env), credentialsIn(d.fileEnv), d.flagCredentials())
	}
	for _, saved := range h.state.Instances {
		values = slices.AppendSeq(values, maps.Values(saved.Secrets()))
	}
	dir := h.options.ServerDataDir
	for _, file := range []string{
		filepath.Join(dir, "initial-password"), h.server.flag("initial-password-file"), filepath.Join(dir, "secrets.key"), h.server.flag("secrets-key-file"),
	} {
		content, _ := os.ReadFile(file) // most hosts have none
		values = append(values, strings.TrimSpace(string(content)))
	}
	return values
}

func credentialsIn(env map[string]string) (values []string) {
	for name, value := range env {
		if credentialName.MatchString(name) && value != "" {
			values = append(values, value)
		}
		values = append(values, passwordsInURLs(value)...)
	}
	return values
}

func (d daemon) flagCredentials() []string {
	return append(d.flags("token"), passwordsInURLs(strings.Join(d.args, " "))...)
}

func passwordsInURLs(text string) (passwords []string) {
	for _, found := range urlPassword.FindAllStringSubmatch(text, -1) {
		written := found[1] + found[2]
		meant, _ := url.PathUnescape(written)
		passwords = append(passwords, written, meant)
	}
	return passwords
}
