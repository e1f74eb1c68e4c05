package upgrade

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/test/pigeon"
	"howdah.dev/howdah/test/rig"
)

var release = flag.String("record", "", "record the fixtures of this release")

// The files of a release's fixture.
const (
	siteFile     = "site.tar.gz"
	backupFile   = "howdah.backup"
	memoFile     = "memo.json"
	openAPIFile  = "openapi.json"
	protocolFile = "protocol.json"
)

// memo is what a release's operator knew.
type memo struct {
	Recorded    time.Time
	ViewerToken string
	// Answers holds what some commands printed, by their arguments.
	Answers map[string]any
}

// questions have answers that time does not change, and that a later release can only add to.
var questions = []string{
	"config history shop", "config history loft", "operations list", "store show ledger/1.1", "store services --pack pigeon.mpack/1.0.0-7", "user list", "audit --limit 0",
	"discovery get shop/ledger", "secret list shop", "config show shop/ledger",
}

// forever keeps an old fixture's history from being pruned.
var forever = []string{"--retention", "forever", "--audit-retention", "forever"}

const loftFile = `name: loft
hosts: [h1]
services:
  pigeon:
    config: {pigeon-env: {base_dir: DIR}}
`

// TestRecord throws its fixture away unless -record names a release, which keeps the recording in working order.
func TestRecord(t *testing.T) {
	dir := t.TempDir()
	if *release != "" {
		dir = filepath.Join("testdata", *release)
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatalf("a release is recorded once: %v", err)
		}
	}
	dir, _ = filepath.Abs(dir)
	t.Run("record", func(t *testing.T) { record(t, dir) })
	t.Run("open", func(t *testing.T) { openSite(t, dir) })
}

func record(t *testing.T, dir string) {
	r := rig.Fixed(t, func(*rig.Rig) {}, forever...)
	host := r.Join("h1")
	openShop(r)
	// Whoever runs the tests must be able to run its daemons.
	older, err := pigeon.Archive("env_config['pigeon_user']", "None", "config['configurations']['cluster-env']['user_group']", "None")
	r.Must(err)
	r.Howdah("store", "install", r.Write("pigeon.tar.gz", string(older)), "--yes").Succeeds()
	r.Apply(strings.Replace(loftFile, "DIR", filepath.Join(host.Dir, "loft"), 1)).Succeeds()
	r.HowdahWithInput("the operator's password\n", "user", "add", "olga", "--role", "operator:shop").Succeeds()

	known := memo{Recorded: time.Now().UTC().Truncate(24 * time.Hour), Answers: map[string]any{}}
	known.ViewerToken = strings.TrimSpace(r.Howdah("token", "create", "--api", "--role", "viewer", "--ttl", "0").Succeeds().Stdout)
	for _, question := range questions {
		known.Answers[question] = ask(r, question)
	}
	r.Howdah("backup", "create", filepath.Join(dir, backupFile)).Succeeds()
	save := func(name string, content []byte, err error) {
		r.Must(err)
		r.Must(os.WriteFile(filepath.Join(dir, name), append(content, '\n'), 0o644))
	}
	content, err := json.MarshalIndent(known, "", " ")
	save(memoFile, content, err)
	save(openAPIFile, openAPI(r), nil)
	save(protocolFile, protocol(t), nil)

	// A reboot would end the services, and clear their PID files.
	r.Halt()
	tar(r, "--create", "--gzip", "--file", filepath.Join(dir, siteFile), "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--exclude=*.pid", "server", "h1")
}

func tar(r *rig.Rig, args ...string) {
	if output, err := exec.Command("tar", append([]string{"--directory", r.Dir}, args...)...).CombinedOutput(); err != nil {
		r.T.Fatalf("tar: %v\n%s", err, output)
	}
}

func ask(r *rig.Rig, question string) (answer any) {
	r.Must(json.Unmarshal([]byte(r.Howdah(append(strings.Fields(question), "--json")...).Succeeds().Stdout), &answer))
	return answer
}

func openAPI(r *rig.Rig) []byte {
	response, err := http.Get(r.API.Server() + client.Prefix + "/openapi.json")
	r.Must(err)
	defer func() { r.Must(response.Body.Close()) }()
	content, err := io.ReadAll(response.Body)
	r.Must(err)
	return content
}

// protocol describes the agents' messages as routes. An agent is the client, who sends one kind and gets the other.
func protocol(t *testing.T) []byte {
	registry := huma.NewMapRegistry("#/components/schemas/", func(of reflect.Type, _ string) string { return strings.TrimLeft(of.String(), "*") })
	exchange := func(sent, got reflect.Type) *huma.PathItem {
		content := func(of reflect.Type) map[string]*huma.MediaType {
			return map[string]*huma.MediaType{"application/json": {Schema: registry.Schema(of, true, "")}}
		}
		return &huma.PathItem{Post: &huma.Operation{
			RequestBody: &huma.RequestBody{Content: content(sent)}, Responses: map[string]*huma.Response{"200": {Content: content(got)}},
		}}
	}
	described, err := json.Marshal(&huma.OpenAPI{Components: &huma.Components{Schemas: registry}, Paths: map[string]*huma.PathItem{
		wire.PathJoin:   exchange(reflect.TypeFor[wire.JoinRequest](), reflect.TypeFor[wire.JoinResponse]()),
		wire.PathStream: exchange(reflect.TypeFor[wire.FromAgent](), reflect.TypeFor[wire.FromServer]()),
	}})
	if err != nil {
		t.Fatal(err)
	}
	return described
}
