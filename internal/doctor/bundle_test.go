package doctor

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/secret"
)

func bundleOf(t *testing.T, options Options) map[string]string {
	t.Helper()
	var packed bytes.Buffer
	_, err := Open(options).WriteBundle(t.Context(), Report{}, &packed)
	check(t, err)
	plain, err := gzip.NewReader(&packed)
	check(t, err)
	files := map[string]string{}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		content, err := io.ReadAll(archive)
		check(t, err)
		files[strings.TrimPrefix(header.Name, bundleRoot+"/")] = string(content)
	}
}

// leaky makes a host on which the service's log and both journals say a text.
func leaky(t *testing.T, text string, secrets secret.Values) Options {
	options := bare(t)
	record, err := json.Marshal(map[string]any{"secrets": secrets, "instance": map[string]any{
		"cluster": "shop", "service": "web", "component": "server", "dirs": map[string]string{"log": options.DataDir + "/logs"},
		"env": map[string]string{"PLAIN": "MARKenv"}, "process": map[string]any{"command": []string{"MARKcommand"}},
	}})
	check(t, err)
	write(t, options.DataDir+"/agent/instances/web.json", string(record), 0o600)
	write(t, options.DataDir+"/logs/server.log", text, 0o600)
	check(t, os.Mkdir(options.ServerDataDir, 0o700))

	bin := t.TempDir()
	write(t, bin+"/journal", text+"\n", 0o600)
	write(t, bin+"/journalctl", "#!/bin/sh\nexec cat "+bin+"/journal\n", 0o755)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return options
}

func TestNoPlantedSecretGetsIntoABundle(t *testing.T) {
	// Each part is too short to be hidden for its own sake, so each form must be known whole.
	const awkward = `MARK& <a>'é\ "MARK" %/?`
	const twoLines = "MARK first line\nMARK second line"
	random := func() string { return "MARK" + rand.Text()[4:] }
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: bytes.Repeat([]byte{0x30, 0x04, 0x4a}, 46)})) // MARK, in base64
	asJSON := func(text string) string { encoded, _ := json.Marshal(text); return string(encoded) }

	lines := []string{
		"an ordinary line", awkward, twoLines, asJSON(twoLines), asJSON(awkward), strconv.Quote(awkward), url.QueryEscape(awkward), url.PathEscape(awkward),
		secret.XML.Apply(awkward), secret.Properties.Apply(awkward), secret.Shell.Apply(awkward), secret.XML.Apply(secret.Shell.Apply(awkward)),
		// These are in this host's settings and files.
		"MARK admin", "MARK@db", "MARK%40db", "MARKjoin", "MARKflag", "MARKlogin", "MARKvault", "MARKinitial",
		// These are known only by their shapes.
		"howdah_" + random(), "howdah-join.0123.MARK", "The password of admin, shown only this once, is: " + random(),
		"$argon2id$v=19$m=1,t=1,p=1$MARK$MARK", "postgres://other:MARK@x@db/howdah", "Authorization: Bearer MARK", `{"password": "a MARK"}`,
		"-Dssl.keyStore.password=MARK", `token="a MARK"`, key, asJSON(key), key[strings.Index(key, "\n"):], "h1 howdah[1]: " + strings.ReplaceAll(key, "\n", "\nh1 howdah[1]: "),
		base64.StdEncoding.EncodeToString([]byte(awkward)), "the last line",
	}
	options := leaky(t, strings.Join(lines, "\n")+"\n", secret.Values{"1": awkward, "2": twoLines})
	options.Token = "MARKlogin"
	write(t, options.ConfigDir+"/agent.env", "HOWDAH_JOIN_TOKEN=MARKjoin\nHOWDAH_FLAGS=--token MARKflag\n", 0o600)
	write(t, options.ConfigDir+"/server.env", "HOWDAH_ADMIN_PASSWORD='MARK admin'\nHOWDAH_DATABASE=postgres://howdah:MARK%40db@db/howdah\n", 0o600)
	write(t, options.ServerDataDir+"/secrets.key", "MARKvault\n", 0o600)
	write(t, options.ServerDataDir+"/initial-password", "MARKinitial\n", 0o600)
	for _, file := range []string{"/agent/identity.json", "/agent/jobs/1/output", "/clusters/shop/web/server/conf/site", "/logs/server-format.log", "/logs/server.log.1"} {
		write(t, options.DataDir+file, "MARK that nothing would recognise", 0o600)
	}
	write(t, options.ServerDataDir+"/howdah.db", "MARK that nothing would recognise", 0o600)

	files := bundleOf(t, options)
	allowed := []string{"agent/facts.json", "agent/instances.json", "agent/journal.log", "agent/logs/shop/web/server.log", "findings.json", "server/journal.log", "versions.json"}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, allowed) {
		t.Errorf("the bundle holds %q", got)
	}
	for name, content := range files {
		for line := range strings.Lines(content) {
			if strings.Contains(line, "MARK") || strings.Contains(line, base64.StdEncoding.EncodeToString([]byte(awkward))[:16]) {
				t.Errorf("%s has %q", name, line)
			}
		}
		if strings.HasSuffix(name, ".log") && (!strings.HasPrefix(content, "an ordinary line\n") || !strings.Contains(content, "\nthe last line\n")) {
			t.Errorf("%s has lost too much:\n%s", name, content)
		}
	}
}

func TestHalfOfASecretAtTheEndOfALogIsLeftOut(t *testing.T) {
	files := bundleOf(t, leaky(t, "logging in with MARK-and", secret.Values{"1": "MARK-and-more"}))
	if got := files["agent/logs/shop/web/server.log"]; got != "logging in with " {
		t.Errorf("the log is %q", got)
	}
}

func TestLogsAreLeftOutWhenARecordsSecretsCannotBeKnown(t *testing.T) {
	options := leaky(t, "MARK\n", nil)
	check(t, os.Remove(options.ServerDataDir))
	write(t, options.DataDir+"/agent/instances/damaged.json", `{"secrets": {"1": "MARK`, 0o600)
	files := bundleOf(t, options)
	if all := fmt.Sprint(files); strings.Contains(all, "MARK") || !strings.Contains(files["omitted.txt"], "damaged.json") {
		t.Errorf("the bundle holds %s", all)
	}
}

func TestALogThatIsALinkIsNotFollowed(t *testing.T) {
	options := leaky(t, "", nil)
	write(t, options.DataDir+"/private", "MARK", 0o600)
	check(t, os.Remove(options.DataDir+"/logs/server.log"))
	check(t, os.Symlink(options.DataDir+"/private", options.DataDir+"/logs/server.log"))
	files := bundleOf(t, options)
	if all := fmt.Sprint(files); strings.Contains(all, "MARK") || !strings.Contains(files["omitted.txt"], "it is a link") {
		t.Errorf("the bundle holds %s", all)
	}
}
