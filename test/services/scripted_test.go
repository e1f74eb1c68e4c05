package services

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/pigeon"
	"howdah.dev/howdah/test/rig"
)

const loftFile = `
name: loft
hosts: [h1, h2]
secrets: {word: {env: WORD}}
services:
  pigeon:
    components:
      pigeon_hub: {hosts: [h1]}
      pigeon_worker: {hosts: [h2]}
      pigeon_client: {hosts: [h2]}
    config:
      cluster-env: {user_group: %s}
      pigeon-env: {pigeon_user: %s, base_dir: %s, password: "{{secret.word}}"}
`

// awkward needs escaping in JSON.
const awkward = `b"ack\slash<é>`

// loft runs the pigeon pack on two agents, which share one journal.
type loft struct {
	*rig.Rig
	hub, worker *rig.Host
	dir, file   string
	// read is how much of the journal has been looked at.
	read int
}

func newLoft(t *testing.T, edits ...string) *loft {
	l := &loft{Rig: rig.New(t)}
	l.hub, l.worker = l.Join("h1"), l.Join("h2")
	l.dir, l.Env = filepath.Join(l.hub.Dir, "loft"), []string{"WORD=" + awkward}
	info, err := os.Stat(l.hub.Dir)
	l.Must(err)
	owner, err := user.LookupId(fmt.Sprint(info.Sys().(*syscall.Stat_t).Uid))
	l.Must(err)
	group, err := user.LookupGroupId(owner.Gid)
	l.Must(err)
	l.file = fmt.Sprintf(loftFile, group.Name, owner.Username, l.dir)
	l.Howdah("store", "import", l.pack(edits...)).Succeeds()
	l.Howdah("store", "bind", "pigeon.mpack", "--stack", "HOWDAH/1.0", "--yes").Succeeds()
	return l
}

func (l *loft) pack(edits ...string) string {
	archive, err := pigeon.Archive(edits...)
	l.Must(err)
	return l.Write("pigeon.tar.gz", string(archive))
}

func (l *loft) text(parts ...string) string {
	content, err := os.ReadFile(filepath.Join(append([]string{l.dir}, parts...)...))
	l.Must(err)
	return string(content)
}

// news returns what the scripts have been asked since the last call, without the service's name.
func (l *loft) news() []string {
	journal := l.text("journal")
	fresh := strings.ReplaceAll(journal[l.read:], "PIGEON_", "")
	l.read = len(journal)
	return strings.FieldsFunc(fresh, func(r rune) bool { return r == '\n' })
}

func (l *loft) wantNews(commands ...string) {
	l.T.Helper()
	l.Equal("what the scripts were asked", strings.Join(l.news(), ", "), strings.Join(commands, ", "))
}

// flag makes a script hold or fail, until the returned function is called.
func (l *loft) flag(name string) (remove func()) {
	path := filepath.Join(l.dir, name)
	l.Must(os.WriteFile(path, nil, 0o644))
	return func() { l.Must(os.Remove(path)) }
}

func (l *loft) message() (string, error) {
	response, err := visitor.Get("http://" + l.hub.IP + ":8844/")
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	return string(body), errors.Join(err, response.Body.Close())
}

func (l *loft) wantMessage(greeting string) {
	l.T.Helper()
	message, err := l.message()
	l.Must(err)
	l.Equal("the message", strings.TrimSpace(message), greeting+" from loft\nworker "+l.worker.IP)
}

func (l *loft) change(assignments ...string) rig.Result {
	l.Howdah(append([]string{"config", "set", "loft/pigeon"}, assignments...)...).Succeeds()
	return l.Howdah("apply", "loft", "--yes")
}

func (l *loft) awaitHub(what string, holds func(client.Instance) bool) {
	l.Await("the hub to be "+what, func() error {
		cluster, err := l.API.Cluster(l.T.Context(), "loft")
		for _, service := range cluster.Services {
			for _, instance := range service.Instances {
				if instance.Component == "pigeon_hub" && !holds(instance) {
					return fmt.Errorf("it is %+v", instance)
				}
			}
		}
		return err
	})
}

func (l *loft) killHub() {
	id, err := strconv.Atoi(strings.TrimSpace(l.text(l.hub.IP, "pigeon_hub", "run", "pigeon.pid")))
	l.Must(err)
	l.Must(syscall.Kill(id, syscall.SIGKILL))
}

func TestOlderPackRunsItsScripts(t *testing.T) {
	t.Parallel()
	l := newLoft(t)

	l.Step("it is installed and started in the pack's order", func(*testing.T) {
		l.Apply(strings.Replace(l.file, "      pigeon_client: {hosts: [h2]}", "      pigeon_client: {count: 0}", 1)).
			Succeeds().Says("install it with scripts/hub.py", "The scripts of pigeon run as")
		l.wantNews("WORKER install", "HUB install", "HUB start", "WORKER start")
		l.Apply(l.file).Succeeds()
		l.wantNews("CLIENT install")
		l.wantMessage("coo")
		l.Howdah("status", "loft").Succeeds().Says("healthy", "3.1.4")
		l.Howdah("plan", "loft").Succeeds().Says("No changes")
		l.Equal("the secret arrived as it is", strings.Contains(l.text(l.hub.IP, "pigeon_hub", "pigeon.ini"), "password = "+awkward+"\n"), true)
		site := l.text(l.worker.IP, "pigeon_client", "pigeon-site.xml")
		l.Equal("final and empty keys arrived", strings.Contains(site, "<final>true</final>") && strings.Contains(site, "pigeon.note"), true)
	})

	l.Step("its check and its commands run", func(*testing.T) {
		l.Howdah("check", "loft").Succeeds()
		l.wantNews("SERVICE_CHECK check")
		mend := l.flag("fail-check")
		l.Howdah("check", "loft").Exits(1).Says("SERVICE_CHECK", "the loft is locked")
		mend()
		l.Howdah("command", "loft/pigeon").Succeeds().Says("COUNT", "PIGEON_WORKER.CONFIGURE")
		l.Howdah("command", "loft/pigeon", "COUNT", "by=$(me)").Succeeds().Says(`"asked":"$(me)"`, "the password is <secret>")
		l.Howdah("command", "loft/pigeon", "DOZE").Exits(1).Says("did not finish within 1s and was killed")
		l.Must(os.Remove(filepath.Join(l.dir, l.hub.IP, "pigeon_hub", "message")))
		l.Howdah("command", "loft/pigeon", "PIGEON_HUB.CONFIGURE").Succeeds()
		l.Equal("the file is back", strings.HasPrefix(l.text(l.hub.IP, "pigeon_hub", "message"), "coo"), true)
		l.news()
	})

	l.Step("a change stops each daemon by the config that started it", func(*testing.T) {
		l.change("pigeon-site/pigeon.greeting=hello", "pigeon-env/pid_dir_name=elsewhere").Succeeds().Says(`"pigeon.greeting": "hello"`)
		news := l.news()
		l.Equal("the client was brought up to date", slices.Contains(news, "CLIENT install"), true)
		news = slices.DeleteFunc(news, func(note string) bool { return note == "CLIENT install" })
		l.Equal("the rest", news, []string{"HUB stop", "HUB start", "WORKER stop", "WORKER start"})
		l.wantMessage("hello")
	})

	l.Step("a change that it cannot start with is taken back", func(*testing.T) {
		l.change("pigeon-site/pigeon.port=none").Exits(1).Says("the START command exited with status 1", "and it serves again")
		l.wantMessage("hello")
		l.change("pigeon-site/pigeon.port=8844").Succeeds()
		l.news()
	})

	l.Step("a stop that fails says so, and one that works keeps it down", func(*testing.T) {
		mend := l.flag("fail-stop")
		l.Howdah("stop", "loft").Exits(1).Says("the loft is locked", "It may still run")
		l.wantNews("WORKER stop")
		l.Await("status to say so", func() error {
			cluster, err := l.API.Cluster(t.Context(), "loft")
			if err == nil && !strings.Contains(fmt.Sprint(cluster.Services), "no STOP script has succeeded") {
				err = fmt.Errorf("it has %+v", cluster.Services)
			}
			return err
		})
		mend()
		l.Howdah("stop", "loft").Succeeds()
		l.wantNews("WORKER stop", "HUB stop")
		_, err := l.message()
		l.Equal("the hub is gone", errors.Is(err, syscall.ECONNREFUSED), true)
		l.Howdah("start", "loft").Succeeds()
		l.wantNews("HUB start", "WORKER start")
	})

	l.Step("it is removed only by name", func(*testing.T) {
		const empty = "name: loft\nhosts: [h1, h2]\nservices: {}\n"
		l.Apply(empty).Exits(2).Says("Only its scripts know")
		l.Apply(empty, "--confirm", "remove:loft/pigeon/pigeon_hub@h1", "--confirm", "remove:loft/pigeon/pigeon_worker@h2").Succeeds()
		l.wantNews("WORKER stop", "HUB stop")
	})
}

func TestScriptedServiceSurvives(t *testing.T) {
	t.Parallel()
	l := newLoft(t)
	awaitNote := func(note string) {
		l.Await(note, func() error {
			if journal := l.text("journal")[l.read:]; !strings.Contains(journal, note) {
				return errors.New(journal)
			}
			return nil
		})
	}

	l.Step("an installation that fails is tried again by the next apply, and no other", func(*testing.T) {
		l.Must(os.Mkdir(l.dir, 0o777))
		l.Must(os.Chmod(l.dir, 0o777))
		mend := l.flag("fail-install")
		l.file = strings.Replace(l.file, "      pigeon_client: {hosts: [h2]}", "      pigeon_client: {count: 0}", 1)
		l.Apply(l.file).Exits(1).Says("the INSTALL command exited with status 1", "the loft is locked")
		l.wantNews("WORKER install")
		mend()
		l.Apply(l.file).Succeeds()
		l.wantNews("WORKER install", "HUB install", "HUB start", "WORKER start")
	})

	l.Step("a script outlives its agent, and does not run twice", func(*testing.T) {
		release := l.flag("hold-start")
		plan, err := l.API.PlanRestart(t.Context(), client.Target{Cluster: "loft", Service: "pigeon"}, client.RestartRequest{Component: "pigeon_hub", Rolling: true})
		l.Must(err)
		operation, err := l.API.Apply(t.Context(), plan.ID, client.ApplyRequest{})
		l.Must(err)
		awaitNote("HUB start")
		l.CrashAgent(l.hub, func() {})
		l.awaitHub("taken up", func(hub client.Instance) bool { return strings.Contains(hub.Detail, "RESTART script is at work") })
		release()
		l.Howdah("operations", "follow", operation.ID).Succeeds()
		l.wantNews("HUB stop", "HUB start")
		l.wantMessage("coo")
	})

	l.Step("a daemon that has died is started again", func(*testing.T) {
		l.CrashAgent(l.hub, l.killHub)
		l.awaitHub("back", func(hub client.Instance) bool { return hub.Restarts == 1 && hub.State == "healthy" })
		l.wantNews("HUB start")
		l.wantMessage("coo")
	})

	l.Step("a new pack repairs a STOP that is broken", func(*testing.T) {
		update := func(edits ...string) rig.Result {
			l.Howdah("store", "update", "pigeon.mpack", "--file", l.pack(edits...), "--maintenance", "--yes").Succeeds()
			return l.Howdah("apply", "loft", "--yes")
		}
		update("1.0.0-7", "1.0.0-8", "kill $(cat", "kil $(cat").Succeeds()
		l.news()
		l.Howdah("store", "uninstall", "pigeon.mpack/1.0.0-7", "--yes").Succeeds()
		update("1.0.0-7", "1.0.0-9").Succeeds()
		l.wantNews("HUB stop", "HUB stop", "HUB start", "WORKER stop", "WORKER stop", "WORKER start")
		l.Howdah("store", "uninstall", "pigeon.mpack/1.0.0-8", "--yes").Succeeds()
		update("1.0.0-7", "1.0.0-10", "0o600", "0600").Exits(2).Says("cannot run pigeon", "bird.py:")
		l.wantMessage("coo")
	})
}

// Many packs' status() only runs a command such as `service x status`, and never raises ComponentIsNotRunning.
func TestStatusThatOnlyFails(t *testing.T) {
	t.Parallel()
	l := newLoft(t, "check_process_status(params.pid_file)", `Execute('grep -q . /proc/$(cat %s)/cmdline' % params.pid_file)`)
	l.Apply(strings.Replace(l.file, "      pigeon_client: {hosts: [h2]}", "      pigeon_client: {count: 0}", 1)).Succeeds()
	l.news()

	l.Step("a daemon that seems down is left to the next apply", func(*testing.T) {
		l.CrashAgent(l.hub, l.killHub)
		l.awaitHub("unhealthy", func(hub client.Instance) bool { return strings.Contains(hub.Detail, "its STATUS script fails") })
		l.wantNews()
		l.Howdah("apply", "loft", "--yes").Succeeds()
		l.wantNews("HUB stop", "HUB start")
		l.wantMessage("coo")
	})

	l.Step("it can be stopped", func(*testing.T) {
		l.Howdah("stop", "loft").Succeeds()
		l.wantNews("WORKER stop", "HUB stop")
	})
}
