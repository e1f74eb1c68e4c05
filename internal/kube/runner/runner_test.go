package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/test/steps"
)

// bench runs a shell script as a pod's product.
type bench struct {
	steps.Runner
	dir  string
	plan Plan
}

func script(text string) render.Command {
	return render.Command{Command: []string{"sh", "-c", text}, TimeoutSeconds: 600}
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{Runner: steps.Runner{T: t}, dir: t.TempDir(), plan: Plan{ID: 1, Keys: map[string]string{}}}
	b.plan.Instance = render.Instance{
		Dirs: render.Dirs{Conf: filepath.Join(b.dir, "conf"), Work: b.dir}, Data: []render.DataDir{{Path: filepath.Join(b.dir, "data")}},
		Process: render.Process{Command: script("exec sleep 600").Command},
	}
	b.write(TokenKey, "token")
	return b
}

func (b *bench) write(name, text string) {
	path := filepath.Join(b.dir, name)
	b.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.Must(os.WriteFile(path, []byte(text), 0o600))
}

func (b *bench) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(b.dir, name))
	return string(text)
}

func (b *bench) becomes(name, want string) {
	b.T.Helper()
	b.Await(name+" to be "+want, func() error {
		if found := b.read(name); found != want {
			return fmt.Errorf("it is %q", found)
		}
		return nil
	})
}

// publish writes the plan, with one file of each activation, which is also its name.
func (b *bench) publish(key, text string) {
	b.plan.Instance.Files = nil
	for _, name := range []string{"none", "reload", "restart"} {
		b.plan.Keys[name] = name
		b.plan.Instance.Files = append(b.plan.Instance.Files, render.File{Path: name, Digest: digest.Of([]byte(text)), Activation: render.Activation(name)})
		b.write(name, text)
	}
	plan, err := json.Marshal(b.plan)
	b.Must(err)
	b.write(key, string(plan))
}

func (b *bench) start() Client {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	b.Must(err)
	ended := make(chan error, 1)
	go func(ctx context.Context) {
		r := &Runner{Pod: "pod", PlansDir: b.dir, SecretsDir: b.dir, OwnDir: b.dir}
		ended <- r.Run(ctx, func() (net.Listener, error) { return socket, nil })
	}(b.T.Context())
	b.T.Cleanup(func() { b.Must(<-ended) })
	return Client{Address: socket.Addr().String(), Token: "token"}
}

func (b *bench) prepared(c Client) (err error) {
	for outcome := (Outcome{}); !outcome.Done && err == nil; {
		outcome, err = c.Prepare(b.T.Context(), Preparation{ID: 1, First: true})
	}
	return err
}

func TestAWorkerTakesItsPlaceAndFollowsOnlyLiveFiles(t *testing.T) {
	b := newBench(t)
	b.plan.Instance.Reload = new(script("cat conf/reload >>reloaded"))
	b.publish(WorkersPlanKey, AddressStandIn+":"+PortStandIn("data"))
	b.write(PlaceFile, "")
	b.start()
	b.write(PlaceFile, `{"address": "10.0.0.1", "ports": {"data": 31000}}`)
	b.becomes("conf/restart", "10.0.0.1:31000")

	b.publish(WorkersPlanKey, "new")
	b.becomes("reloaded", "new")
	b.Equal("the files", []string{b.read("conf/none"), b.read("conf/restart")}, []string{"new", "10.0.0.1:31000"})
}

func TestASlowFormatRunsOnceAndIsKnownToRun(t *testing.T) {
	b := newBench(t)
	b.plan.Instance.Init = &render.Init{Verb: "format", Evidence: []string{"a", "b"}, Run: script("echo once >>runs; touch data/a; until [ -e go ]; do sleep 0.1; done; touch data/b")}
	b.publish(PlanKey("pod", ""), "")
	c := b.start()
	for range 2 {
		outcome, err := c.Prepare(t.Context(), Preparation{ID: 1, First: true})
		b.Must(err)
		b.Equal("whether it is done", outcome.Done, false)
	}
	b.becomes("runs", "once\n")
	state, err := c.State(t.Context())
	b.Must(err)
	b.Equal("the state", state, State{Preparing: true, Problem: "its data is not prepared yet"})
	b.write("go", "")
	b.Must(b.prepared(c))
	b.Equal("the runs", b.read("runs"), "once\n")
}

func TestAFormatThatFailsHalfwayIsNotRepeated(t *testing.T) {
	b := newBench(t)
	b.plan.Instance.Init = &render.Init{Verb: "format", Evidence: []string{"a", "b"}, Run: script("echo once >>runs; touch data/a; exit 1")}
	b.publish(PlanKey("pod", ""), "")
	c := b.start()
	for _, want := range []string{"cannot format its data", "its data has a but no b"} {
		if err := b.prepared(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	b.Equal("the runs", b.read("runs"), "once\n")
	c.Token = "other"
	b.Equal("whether a stranger is refused", errors.Is(b.prepared(c), ErrOtherToken), true)
}
