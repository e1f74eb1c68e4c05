package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/wire"
)

type testSecret struct{ id, token, value string }

func newSecret(digit, value string) testSecret {
	id := strings.Repeat(digit, 32)
	return testSecret{id: id, token: secret.Token("db", id), value: value}
}

var (
	password = newSecret("1", `hunter<"2">(`)
	rotated  = newSecret("2", "swordfish&3")
)

func (s testSecret) values() secret.Values { return secret.Values{s.id: s.value} }

// stateHolds reports whether any of the agent's own files has a text, as it is or as JSON.
func (h *host) stateHolds(text string) (found bool) {
	quoted, err := json.Marshal(text)
	must(h.t, err)
	_ = filepath.WalkDir(h.config.DataDir+"/agent", func(path string, _ fs.DirEntry, _ error) error {
		found = found || strings.Contains(read(path), text) || strings.Contains(read(path), string(quoted))
		return nil
	})
	return found
}

func TestSecretsAreFilledAndHidden(t *testing.T) {
	h := newHost(t)
	h.instance.Env["PASSWORD"] = password.token
	h.instance.Files = []render.File{h.file("site.xml", "<v>"+secret.Escape(password.token, secret.XML)+"</v>", render.ActivateByRestart)}
	h.beforeServing(`echo "$PASSWORD" >>seen; echo "login $PASSWORD ok"`)
	h.start()
	h.fail(wire.Task{Configure: &h.instance}, "the value of the secret db is missing")
	equal(t, false, exists(h.conf("site.xml")))

	h.secrets = password.values()
	h.deploy("started")
	mode := "-rw-------"
	if os.Geteuid() == 0 {
		mode = "-rw-r-----"
	}
	equal(t, mode+"<v>hunter&lt;&#34;2&#34;&gt;(</v>", h.confFiles()["site.xml"])

	h.reboot()
	h.start()
	h.awaitState(wire.Healthy, "")
	equal(t, strings.Repeat(password.value+"\n", 2), read(h.work("seen")))
	equal(t, "login <secret> ok\nserving\n", h.do(wire.Task{Logs: &wire.Logs{Ref: *h.ref, Lines: 2}}).Output)

	task := h.run(`[ "$0" = "$PASSWORD" ] && cat ../conf/site.xml && printf '\n%495s%s' "" "$0"; exit 1`)
	task.Run.Command.Command = append(task.Run.Command.Command, password.token)
	result := h.result(h.begin(task))
	equal(t, "<v><secret></v>\n"+strings.Repeat(" ", 495)+"<secret>", result.Output)
	equal(t, []string{"<v><secret></v>", strings.Repeat(" ", 495) + "<secr..."}, wantFailure(t, result).Log)
}

func TestAnOldSecretIsHiddenAndThenForgotten(t *testing.T) {
	h := newHost(t)
	h.beforeServing(`echo "login $PASSWORD ok"`)
	h.instance.Env["PASSWORD"], h.secrets = password.token, password.values()
	h.start()
	h.deploy("started")
	logs := wire.Task{Logs: &wire.Logs{Ref: *h.ref, Lines: 9}}

	h.instance.Env["PASSWORD"], h.secrets = rotated.token, rotated.values()
	h.configure()
	equal(t, "login <secret> ok\nserving\n", h.do(logs).Output)
	equal(t, true, h.stateHolds(password.value))

	h.deploy("restarted")
	equal(t, "login ************ ok\nserving\nlogin <secret> ok\nserving\n", h.do(logs).Output)
	equal(t, false, h.stateHolds(password.value))
	h.do(wire.Task{Remove: h.ref})
	equal(t, false, h.stateHolds(rotated.value))
}

func TestHalfASecretWaitsForTheRest(t *testing.T) {
	h := newHost(t)
	h.instance.Secrets, h.secrets = []string{rotated.id}, rotated.values()
	h.start()
	h.configure()
	path := h.instance.Dirs.Log + "/node.log"
	write(t, path, "login sword")
	first := h.do(wire.Task{Logs: &wire.Logs{Ref: *h.ref, Lines: 1}})
	write(t, path, "login swordfish&3\n")
	equal(t, "login <secret>\n", first.Output+h.do(wire.Task{Logs: &wire.Logs{Ref: *h.ref, From: &first.Offset}}).Output)
}

func TestActFillsAndHidesSecrets(t *testing.T) {
	h := newHost(t)
	tries := 0
	h.config.Capabilities = capability.Set{"claim": capability.Plain(func(_ context.Context, with map[string]string) error {
		if tries++; tries == 1 || with["as"] != password.value {
			return errors.New("refused " + with["as"])
		}
		return nil
	})}
	h.start()
	act := func(s testSecret) wire.Task {
		return wire.Task{Act: &render.Action{Capability: "claim", With: map[string]string{"as": s.token}}, Secrets: s.values()}
	}
	h.do(act(password))
	equal(t, "cannot carry out claim: refused <secret>", h.fail(act(rotated)).Message)
	h.fail(wire.Task{Act: &render.Action{Capability: "other"}}, `does not have the capability "other"`)
}
