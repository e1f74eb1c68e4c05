package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/test/rig"
)

func (b *browser) upload(archive string) {
	b.T.Helper()
	b.do(chromedp.SetUploadFiles(chromedp.CSS(field("archive")), []string{archive}))
	b.click("#upload button.primary")
}

func (b *browser) choose(service string) {
	b.T.Helper()
	b.fill("q", service)
	b.press("Search")
	b.click(".offer input:not(:checked)")
	b.press("Continue with the chosen services")
}

func (b *browser) confirmChoice() {
	b.T.Helper()
	if b.press("Confirm, and choose hosts"); strings.HasPrefix(b.here(), "/operations/") { // the store took its time
		b.press("Install the services")
	}
}

func instancesOf(r *rig.Rig, service string) (described []string) {
	cluster, err := r.API.Cluster(r.T.Context(), "shop")
	r.Must(err)
	for _, one := range cluster.Services {
		for _, instance := range one.Instances {
			if one.Name == service {
				described = append(described, fmt.Sprint(instance.Host, " ", instance.Rack, " ", instance.State))
			}
		}
	}
	return slices.Sorted(slices.Values(described))
}

func operationsOfKind(r *rig.Rig, kind string) int {
	operations, err := r.API.Operations(r.T.Context(), client.OperationQuery{Limit: 100})
	r.Must(err)
	return len(slices.DeleteFunc(operations, func(operation client.Operation) bool { return operation.Kind != kind }))
}

func TestFromABundleToARunningService(t *testing.T) {
	r, b := newSite(t)
	var wizard string
	r.Step("an empty site says what to do", func(*testing.T) {
		b.visit("/", "overview-empty", "Two steps to your first cluster")
		b.visit("/hosts", "hosts-empty", "No host has joined yet")
		b.visit("/discovery", "discovery-empty", "There is no record yet")
		b.open("/clusters/nowhere")
		b.shows("Not found", `there is no cluster "nowhere"`)
		b.inspect("not-found")
	})
	r.Step("a bundle is uploaded and imported", func(*testing.T) {
		b.visit("/store/upload", "upload", "The archive")
		b.upload(r.Write("notes.txt", "no archive"))
		b.shows("gzip")
		orphan := mpacktest.New("orphan/1.0").Addon("orphan", mpacktest.Service("orphan", "hi")).File("services/ORPHAN/1.0/service.yaml", "schema: 1\nname: orphan\ncolour: red\n")
		b.upload(bundle(r, greeterPack("1.0").Needs(mpack.Dependency{Name: "ledger", MinVersion: "1.0"}), ledgerPack(), orphan))
		b.shows("greeter/1.0", "ledger/1.0", "orphan/1.0")
		b.inspect("store-plan-import")
		b.press("Import")
		b.visit("/store", "catalog", "Says hello "+markup, "Unavailable", "orphan/1.0", `"default" is missing`)
	})
	r.Step("a service is chosen, and brings the one that it uses", func(*testing.T) {
		b.choose("hello")
		b.shows("LEDGER comes along from ledger/1.0", "A new cluster", "Expiry")
		b.inspect("store-plan")
		b.confirmChoice()
	})
	r.Step("hosts join with the command that is shown", func(*testing.T) {
		b.fill("name", "Shop!")
		b.press("Show the join command")
		b.inspect("setup-join")
		command := strings.Fields(ask[string](b, `() => document.getElementById("join-command").innerText`))
		for _, host := range []string{"h1", "h2", "h3"} {
			r.Join(host, "--token", strings.TrimPrefix(command[0], "HOWDAH_JOIN_TOKEN="), command[3], command[4])
		}
		b.press("Look for new hosts")
		for _, host := range []string{"h1", "h2", "h3"} {
			b.click(fmt.Sprintf("input[value=%s]", host))
		}
		b.press("Continue")
		b.shows("Shop!")
		b.Equal("the hosts that are still chosen", b.count(":checked"), 3)
		b.fill("name", "shop")
		b.inspect("setup-hosts")
		b.press("Continue")
	})
	r.Step("racks, placement and config are chosen", func(*testing.T) {
		b.fill("rack:h1", "/r1")
		b.fill("lines", "\ufeffh2， H3\t/r2  # upstairs\r\n\r\nh9 /r3")
		b.press("Continue")
		b.shows("Line 3: h9 is not one of the chosen hosts")
		b.inspect("setup-racks")
		b.fill("lines", strings.TrimSuffix(b.value("lines"), "h9 /r3"))
		b.press("Continue")

		b.Equal("the proposal, which spans the racks", b.value("value:greeter/server"), "h[1-2]")
		b.fill("value:greeter/server", "h1 h3")
		b.inspect("setup-placement")
		b.press("Continue")

		b.Equal("the values up front", ask[int](b, `() => [...document.querySelectorAll(".setting")].filter((one) => one.checkVisibility()).length`), 1)
		b.fill("value:greeter:settings/audience", markup)
		b.inspect("setup-config")
		b.press("Back")
		b.press("Continue")
		b.Equal("the value, after a step back", b.value("value:greeter:settings/audience"), markup)
		file := ask[string](b, `() => {
  const call = new XMLHttpRequest(), form = new URLSearchParams(new FormData(document.getElementById("wizard")));
  call.open("POST", location.href, false);
  form.set("do", "download");
  call.send(form);
  return call.responseText;
}`)
		r.Howdah("plan", "-f", r.Write("downloaded.yaml", file)).Succeeds().Says("greeter/server")
		wizard = b.here()
		b.press("Make the plan")
		b.shows("greeter/server", "It ends with the checks of: greeter")
		b.inspect("plan")
	})
	r.Step("it is installed and checked once, however often that is asked", func(*testing.T) {
		plan, token := b.here(), ask[string](b, `() => document.querySelector("[name=token]").value`)
		x, y := b.middleOf("button", "Apply")
		b.leave(func() { b.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2))) })
		operation := b.here()
		b.open("/") // nothing rests on the page
		b.open(plan)
		b.shows("This plan has been applied.")
		again := ask[string](b, `(token) => {
  const call = new XMLHttpRequest();
  call.open("POST", location.href, false);
  call.send(new URLSearchParams({token}));
  return call.responseURL.slice(location.origin.length);
}`, token)
		b.Equal("the operation, if an old tab sends its form", again, operation)
		b.press("See that operation")
		b.succeeds()
		b.do(chromedp.Reload())
		b.click("#step-service\\.check\\ greeter summary")
		b.shows("check greeter: read the greeting", "hello, "+markup+" (warm)")
		b.inspect("operation")
		b.Equal("the applies", operationsOfKind(r, client.KindApply), 1)
		b.Equal("the instances", instancesOf(r, "greeter"), []string{"h1 /r1 healthy", "h3 /r2 healthy"})
		b.open(wizard)
		b.shows("are in this cluster's file", "2/2 healthy")
	})
	r.Step("a host is dragged to another rack, and carried back by the keyboard", func(*testing.T) {
		b.open("/clusters/shop/racks")
		b.drag("h3", "/r1")
		b.shows("h3", "/r2 → /r1")
		b.Equal("the instances, before it is applied", instancesOf(r, "greeter")[1], "h3 /r2 healthy")
		b.apply()
		b.Equal("the instances", instancesOf(r, "greeter")[1], "h3 /r1 healthy")

		b.open("/clusters/shop/racks")
		b.do(chromedp.Focus(chromedp.CSS("[data-host=h1]")), chromedp.KeyEvent(kb.ArrowDown+" "+kb.ArrowRight))
		b.shows("Holding h3 over /r2")
		b.leave(func() { b.do(chromedp.KeyEvent(kb.Enter)) })
		b.apply()
		b.Equal("the instances", instancesOf(r, "greeter")[1], "h3 /r2 healthy")
	})
	r.Step("a service is stopped, started and restarted", func(*testing.T) {
		const service = "/clusters/shop/services/greeter"
		b.visit(service+"/log?component=server&host=h1", "log-of-a-toy", "hello, "+markup)
		b.visit(service+"/stop", "stop", "its data is kept")
		b.press("Stop shop/greeter")
		b.succeeds()
		b.open(service)
		b.shows("Stopped")
		b.press("Start")
		b.succeeds()
		b.visit(service+"/restart", "restart", "Rolling")
		b.press("Make the plan")
		b.shows("The order of restarts")
		b.apply()
	})
	r.Step("a page follows the cluster, and keeps what is typed", func(*testing.T) {
		b.open("/clusters/shop/services/greeter")
		b.fill("q", "half a wo")
		r.Howdah("stop", "shop/greeter", "--yes").Succeeds()
		b.middleOf("#head .badge", "Stopped")
		b.Equal("the field that has the focus", ask[string](b, `() => document.activeElement.value`), "half a wo")
		r.Howdah("start", "shop/greeter").Succeeds()
	})
	r.Step("the pack is updated, and the store rolled back", func(*testing.T) {
		r.Howdah("store", "import", bundle(r, greeterPack("1.1"))).Succeeds()
		b.visit("/store/packs", "packs", "greeter/1.1")
		b.visit("/store/packs/greeter/1.0", "pack", "The service GREETER of shop", "Four versions")
		b.press("Change to this version…")
		b.shows("Needed", "settings/tone")
		b.click(field("maintenance"))
		b.inspect("store-plan-update")
		b.press("Confirm")
		b.succeeds()
		b.visit("/", "overview-stale", "2 stale", "Has changes that are not applied")
		b.visit("/store/snapshots", "snapshots", "In effect")
		b.press("Roll back to this")
		b.click(field("maintenance"))
		b.press("Confirm")
		b.succeeds()
		r.Howdah("plan", "shop").Succeeds().Says("No changes")
	})
}

func TestTheWizardStoresNoPassword(t *testing.T) {
	r, b := newSite(t)
	r.Join("h1")
	b.open("/store")
	b.choose("postgresql")
	b.confirmChoice()
	b.fill("name", "db")
	b.press("Config")
	b.click("summary")
	b.shows("A secret is generated")
	b.Equal("the fields for it", b.count("[name$=password]"), 0)
	_, err := r.API.SaveSetup(t.Context(), strings.Split(b.here(), "/")[2], client.SetupChoices{Config: map[string]map[string]string{"postgresql": {"postgresql-env/password": "hunter2hunter2"}}})
	r.Equal("whether the API refuses one", strings.Contains(fmt.Sprint(err), "is a secret, which is generated"), true)
}

func TestOnlyWhatIsAllowedIsOffered(t *testing.T) {
	r, b := newSite(t)
	gate := r.Write("gate", "")
	hook := fmt.Sprintf("if [ -s %s ]; then\n%s\nelse echo '%s'\n%s\nfi", gate, mpacktest.Receipt("APPLIED", "APPLIED"), markup, mpacktest.Receipt("FAILED", "NOT_APPLIED"))
	silent := mpacktest.New("silent/1.0").Addon("silent", mpacktest.Service("silent", "hi")).Hook(mpack.Hook{Name: "before-install"}, "true")
	r.Howdah("store", "import", bundle(r, ledgerPack().Hook(mpack.Hook{Name: "before-install", Idempotent: true}, hook), silent)).Succeeds()
	offered := func() []string {
		b.shows("Needs you", "Howdah repeats nothing blindly")
		return ask[[]string](b, `() => [...document.querySelectorAll("main [name=do]")].map((one) => one.value)`)
	}

	b.open("/store")
	b.choose("ledger")
	b.shows("Scripts that will run on the server")
	b.press("Confirm, and choose hosts")
	b.Equal("the ways on from a hook that had no effect", offered(), []string{"retry", "recover", "cancel", "applied", "not-applied", "abandoned"})
	b.inspect("operation-stuck")
	r.Write("gate", "open")
	b.press("Run the hook again")
	b.succeeds()
	b.press("Install the services")
	b.shows("Create a cluster")

	b.open("/store")
	b.choose("silent")
	b.press("Confirm, and choose hosts")
	b.Equal("the ways on from a hook that left no receipt", offered(), []string{"recover", "applied", "not-applied", "abandoned"})
	b.click("[value=abandoned]")
	b.fill("reason", markup)
	b.press("Record it")
	b.middleOf("#head .badge", "Failed")
	b.inspect("operation-failed")
	b.Equal("the ways on from the end", b.count("main [name=do]"), 0)
}
