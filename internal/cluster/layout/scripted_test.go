package layout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// scriptedWorld has a stack on which app and db need each other, app also one that is not there, and other needs nothing.
func scriptedWorld(t *testing.T) layout.World {
	base := mpacktest.New("base/1.0").Stack("S/1.0").
		File("stacks/S/1.0/role_command_order.json", `{"general_deps": {"OTHER_MASTER-START": ["APP_WORKER-START"]}}`).
		File("stacks/S/1.0/configuration/cluster-env.xml", `<configuration><property><name>user_group</name><value>birds</value></property></configuration>`)
	for name, more := range map[string]string{"DB": "<requiredServices><service>APP</service></requiredServices>", "OTHER": "", "APP": `<requiredServices><service>DB</service><service>RANGER</service><service>APP</service></requiredServices>
		<configuration-dependencies><config-type>db-env</config-type></configuration-dependencies>`} {
		component := func(kind, category, cardinality string) string {
			return fmt.Sprintf(`<component><name>%s_%s</name><category>%s</category><cardinality>%s</cardinality>
				<commandScript><script>run.py</script></commandScript></component>`, name, kind, category, cardinality)
		}
		dir := "stacks/S/1.0/services/" + name + "/"
		base.File(dir+"metainfo.xml", "<metainfo><services><service><name>"+name+"</name>"+more+"<components>"+
			component("MASTER", "MASTER", "1")+component("WORKER", "SLAVE", "0+")+"</components></service></services></metainfo>").
			File(dir+"package/run.py", "").
			File(dir+"configuration/"+strings.ToLower(name)+"-env.xml", `<configuration><property><name>size</name><value>1</value></property>
				<property><name>password</name><value/><property-type>PASSWORD</property-type></property></configuration>`)
	}
	return newWorldWith(t, mpacktest.Store(base), "h1", "h2")
}

const scriptedFile = `
name: c
hosts: [h1, h2]
stack: S/1.0
services:
  app: {components: {app_master: {hosts: h1}, app_worker: {hosts: h1}}, config: {}}
  db: {components: {db_master: {hosts: h1}, db_worker: {hosts: h1}}}
  other: {components: {other_master: {hosts: h1}, other_worker: {hosts: h1}}}
`

func configOf(t *testing.T, laid *layout.Layout, instance, configType string) map[string]string {
	t.Helper()
	values, err := render.ReadConfig([]byte(fileOf(t, laid, instance, "configurations/"+configType+".json")))
	must(t, err)
	return values
}

func TestScriptsSeeOtherServicesButOnlyTheSecretsThatTheyNeed(t *testing.T) {
	world := scriptedWorld(t)
	laid := apply(t, &world, scriptedFile)
	same(t, "what app has of db's password", secret.Mask(configOf(t, laid, "app_master@h1", "db-env")["password"]), "<secret db.password>")
	same(t, "what other has of db's config", configOf(t, laid, "other_master@h1", "db-env"), map[string]string{"size": "1"})
	same(t, "the secrets that other's host is sent", instances(laid)["other_master@h1"].Secrets, []string{laid.Secrets["other.password"]})
	same(t, "the stack's group", instances(laid)["db_master@h1"].Script.Groups, []string{"birds"})
	same(t, "the stack's order", slices.Contains(service(laid, "other").Waits, layout.Wait{
		Command: layout.Command{Subject: "other/other_master", Name: "START"}, For: layout.Command{Subject: "app/app_worker", Name: "START"},
	}), true)
	same(t, "a warning of RANGER", strings.Contains(strings.Join(laid.Warnings, "\n"), "app asks for RANGER"), true)
}

func TestWhatRestartsAScriptedService(t *testing.T) {
	world := scriptedWorld(t)
	before := apply(t, &world, scriptedFile)
	world.Secrets = before.Secrets
	appAndDB := []string{"app_master@h1", "app_worker@h1", "db_master@h1", "db_worker@h1"}
	for edit, want := range map[[2]string][]string{
		{"db: {", "db: {config: {db-env: {size: 2}}, "}:                             appAndDB,
		{"db_worker: {hosts: h1}", "db_worker: {hosts: [h1, h2]}"}:                  nil,
		{"db_master: {hosts: h1}", "db_master: {hosts: h2}"}:                        appAndDB,
		{"config: {}", "groups: [{name: g, hosts: h2, config: {app-env: {a: b}}}]"}: nil,
		{"config: {}", "groups: [{name: g, hosts: h1, config: {app-env: {a: b}}}]"}: appAndDB[:2],
	} {
		after, err := build(world, strings.Replace(scriptedFile, edit[0], edit[1], 1))
		must(t, err)
		same(t, "restarted by "+edit[1], strings.Join(stale(before, after), " "), strings.Join(want, " "))
	}
}

func TestMistakesAboutScriptedServices(t *testing.T) {
	world := scriptedWorld(t)
	edited := func(old, replacement string) string { return strings.Replace(scriptedFile, old, replacement, 1) }
	wantOnlyMistake(t, world, edited("  db:", "  # db:"), 6, "app needs db")
	wantOnlyMistake(t, world, edited("config: {}", "software: {version: '2'}"), 6, "the scripts of app install its software")
	wantOnlyMistake(t, world, edited("config: {}", "config: {cluster-env: {security_enabled: true}}"), 6, "security_enabled must be one of false")
}
