package integration

import (
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/agent"
	"howdah.dev/howdah/internal/db"
)

const guardedGates = gates + `        api.token: "{{secret.token}}"
      gate-env: {password: "{{secret.password}}"}
secrets:
  password: {env: PASSWORD}
  token: {generate: true}
records:
  legacy: {URL: "db://app:{{secret.password}}@db.example.com"}
`

// ofTheStore finds the routes that need the ID of something in the store, which knows no cluster's config.
var ofTheStore = regexp.MustCompile(`\{digest\}|^/store/.*\{|/handoff$`)

// answers returns what every GET route says about the shop, its gate, and these plans and operations.
func (s *site) answers(ids ...string) (all []string) {
	s.t.Helper()
	var document struct{ Paths map[string]map[string]any }
	check(s.t, s.send(request{method: "GET", path: "/openapi.json", into: &document}))
	known := strings.NewReplacer(client.Prefix, "", "{cluster}", "shop", "{service}", "gate", "{component}", "door", "{host}", "w1")
	for path, methods := range document.Paths {
		path = known.Replace(path)
		if methods["get"] == nil || ofTheStore.MatchString(path) || path == "/login/oidc" {
			continue
		}
		answered := false
		for _, name := range append(ids, "gate", "legacy") {
			var body json.RawMessage
			err := s.send(request{method: "GET", path: regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, name) + "?host=w1&lose=w1&path=/f", token: s.token, into: &body})
			all, answered = append(all, fmt.Sprintf("GET %s: %s %v", path, body, err)), answered || err == nil
			if !strings.Contains(path, "{") {
				break
			}
		}
		// The gate is neither a scheduler nor a file system.
		wantEqual(s.t, "GET "+path+" has answered", answered, !strings.HasSuffix(path, "/locality") && !strings.HasSuffix(path, "/explain"))
	}
	return all
}

// stored returns every row of the server's database, and every file of the server.
func (s *site) stored() (all []string) {
	s.t.Helper()
	database, listing := s.database(), `SELECT name FROM sqlite_master WHERE type = 'table'`
	if s.config.Database != "" {
		listing = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	rows := func(query string) []string {
		found, err := db.Collect(s.ctx, database, func(rows *sql.Rows) (string, error) {
			columns, _ := rows.Columns() // Scan fails if this has
			cells := make([]any, len(columns))
			for i := range cells {
				cells[i] = new([]byte)
			}
			err, row := rows.Scan(cells...), ""
			for _, cell := range cells {
				row += string(*cell.(*[]byte))
			}
			return row, err
		}, query)
		check(s.t, err)
		return found
	}
	for _, table := range rows(listing) {
		all = append(all, table+": "+strings.Join(rows(`SELECT * FROM `+table), "\n"))
	}
	check(s.t, filepath.WalkDir(s.config.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all = append(all, path+": "+readFile(s.t, path))
		}
		return err
	}))
	return all
}

// wantAbsent also looks within base64, which is how JSON holds bytes.
func wantAbsent(t *testing.T, secret string, texts []string) {
	t.Helper()
	forms := []string{secret}
	for shift := range 3 {
		whole := secret[shift:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	for _, text := range texts {
		for _, form := range forms {
			if at := strings.Index(text, form); at >= 0 {
				t.Errorf("the secret %s is in %.80q, near %.200q", secret, text, text[max(at-80, 0):])
			}
		}
	}
}

func TestSecretsReachHostsAndAreNowhereElse(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		logFile, err := os.Create(filepath.Join(s.dir, "daemons.log"))
		check(t, err)
		t.Cleanup(func() { check(t, logFile.Close()) })
		s.config.Log = slog.New(slog.NewTextHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s.adjustAgent = func(config *agent.Config) { config.Log = s.config.Log }
		s.open("w1", "w2")
		s.enableGate()

		// The marks are what no escaping changes.
		const firstMark, secondMark, awkward = "FirstPassword", "SecondPassword", `'"\ <é&> $1`
		plan := s.planWith(client.PlanRequest{File: []byte(guardedGates), Secrets: map[string]string{"password": firstMark + awkward}})
		ids := []string{plan.ID, s.succeed(s.submit(plan)).ID}
		token := s.reveal("token")
		wantText(t, readFile(t, s.gateFile("w1", "gate.conf")), "password "+firstMark+awkward+"\n")
		wantText(t, readFile(t, s.gateFile("w1", "toy.properties")), "api.token="+token+"\n")
		info, err := os.Stat(s.gateFile("w1", "gate.conf"))
		check(t, err)
		wantEqual(t, "what others may do with the file", info.Mode().Perm()&0o007, 0)
		wantEqual(t, "a plan without the value is empty", s.plan(guardedGates).Empty, true)

		check(t, errorOf(s.api.SetSecret(s.ctx, "shop", "password", client.SecretRequest{Value: secondMark + awkward})))
		s.wantStale("shop", "reload door@w1", "reload door@w2")
		ids = append(ids, s.applySaved().ID)
		wantText(t, readFile(t, s.gateFile("w2", "gate.conf")), "password "+secondMark+awkward+"\n")
		record, err := s.api.RevealRecord(s.ctx, "shop", "legacy")
		check(t, err)
		wantEqual(t, "the revealed record", record["URL"], "db://app:"+secondMark+awkward+"@db.example.com")

		// A command, the checker and a drifted file all try to give the password away.
		dump := s.succeed(s.api.RunCommand(s.ctx, shopsGate, "DUMP", client.CommandRequest{Host: "w1", Confirm: []string{"dump:shop/gate"}}))
		wantText(t, dump.Steps[0].Output, "password <secret>\n")
		s.editOnHost("w1", "gate.conf", "workers 1", "workers 2")
		s.edit(shopsGate, inGroup("edge", "w2", value(content, "nonsense {{password}}\n")))
		refused := s.planSaved()
		wantText(t, printed(refused), "1:nonsense <secret>", "password <secret password>")

		check(t, s.api.AddBlueprint(s.ctx, client.BlueprintRequest{Name: "gate", Content: []byte(strings.ReplaceAll(shopBlueprint, "hunter22", firstMark))}))
		s.importCache()
		seen := append(s.answers(append(ids, dump.ID, refused.ID, s.selectCache(s.status().ID))...), s.export(1), s.export(0), "log: "+readFile(t, logFile.Name()))
		seen = append(seen, s.stored()...)
		wantText(t, strings.Join(seen, "\n"), "api.token=", "serving as door@w1", "secret_values: ")
		for _, secret := range []string{firstMark, secondMark, token} {
			wantAbsent(t, secret, seen)
		}
	})
}

func TestAGeneratedSecretStaysUntilItIsRotated(t *testing.T) {
	s := gateSite(t)
	first := s.reveal("gate.password")
	s.apply(gates + "        mode: fast\n")
	s.stopServer()
	s.startServer()
	s.awaitOnline(true, "w1", "w2")
	wantEqual(t, "the password", s.reveal("gate.password"), first)

	check(t, errorOf(s.api.SetSecret(s.ctx, "shop", "gate.password", client.SecretRequest{Generate: true})))
	wantText(t, readFile(t, s.gateFile("w1", "gate.conf")), first)
	wantChanges(t, s.applySaved(), "reload gate/door on w1 w2")
	wantEqual(t, "it is the same", s.reveal("gate.password") == first, false)
	s.wantGateConf("w1", s.filledIn(gateDefault))
}

func TestASecretInTheWrongPlaceIsRefusedAndNotRepeated(t *testing.T) {
	s := gateSite(t)
	const written = "hunter2hunter2"
	for complaint, file := range map[string]string{
		"is a secret":       gates + "      gate-env: {password: " + written + "}\n",
		"cannot stand here": gates + "secrets: {db: " + written + "}\n",
		"name":              gates + "secrets:\n  db=" + written + ":\n",
		"PASSWORD is not":   guardedGates,
	} {
		refusal := wantRefusal(t, errorOf(s.api.Plan(s.ctx, []byte(file))), http.StatusUnprocessableEntity)
		wantText(t, fmt.Sprint(refusal.Mistakes), complaint)
		wantAbsent(t, written, []string{fmt.Sprintf("%+v", refusal)})
	}
	wanted := client.EditRequest{Values: []client.ValueEdit{value("gate-env/password", written)}}
	refusal := wantRefusal(t, errorOf(s.tryEdit(shopsGate, wanted)), http.StatusBadRequest, "is a secret")
	wantAbsent(t, written, append(s.stored(), refusal.Message))
}

func TestAServerWithoutItsKeyRefusesToStart(t *testing.T) {
	s := gateSite(t)
	s.stopServer()
	key := filepath.Join(s.config.DataDir, "secrets.key")
	s.config.SecretsKeyFile = filepath.Join(s.dir, "moved.key")
	wantError(t, s.tryServer(s.config), "moved.key", "restore it")
	check(t, os.Rename(key, s.config.SecretsKeyFile))
	s.startServer()
	s.wantGateConf("w1", s.filledIn(gateDefault))
}

func TestADamagedSecretCanBeSetAnew(t *testing.T) {
	s := gateSite(t)
	check(t, errorOf(s.database().ExecContext(s.ctx, `UPDATE secret_values SET sealed = $1`, make([]byte, 64))))
	wantRefusal(t, errorOf(s.api.RevealSecret(s.ctx, "shop", "gate.password")), http.StatusConflict, "set the secret anew")
	check(t, errorOf(s.api.SetSecret(s.ctx, "shop", "gate.password", client.SecretRequest{Value: "a new one"})))
	s.applySaved()
	wantText(t, readFile(t, s.gateFile("w1", "gate.conf")), "password a new one\n")
}
