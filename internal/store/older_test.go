package store_test

import (
	"bytes"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/internal/store"
)

const (
	search1 = "search-ambari.mpack/1.0-SNAPSHOT"
	search2 = "search-ambari.mpack/1.1.0.0-7"
)

var searchOnBuiltIn = []definition.Binding{{StackName: "HOWDAH", StackVersion: "1.0", ExtensionName: "SEARCH", ExtensionVersion: "1.10.3-10"}}

// bringing imports a pack, or does more with it.
func (s *shop) bringing(action store.Action, p mpacktest.Older, old ...string) store.Mutation {
	s.t.Helper()
	uploaded := got(s.Upload(s.ctx, bytes.NewReader(p.Archive()), store.UploadOptions{}))(s.t)
	want(s.t, "the digest", uploaded.ArchiveDigest, digest.Of(p.Archive()))
	return store.Mutation{SchemaVersion: 1, Action: action, ArchiveDigests: []string{uploaded.ArchiveDigest}, ReleaseIDs: old, Activate: action != store.Import}
}

// warnedOf carries out a mutation whose plan must have some warnings.
func (s *shop) warnedOf(m store.Mutation, parts ...string) {
	s.t.Helper()
	plan := s.plan(m)
	wantText(s.t, strings.Join(plan.Preview.Warnings, "\n"), parts...)
	want(s.t, "the hooks that ran", len(s.run(plan).Hooks), 0)
}

func TestTheLifeOfAnOlderAddon(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.warnedOf(s.bringing(store.Import, mpacktest.NewOlder("1.0-SNAPSHOT")),
			"no schema_version", "after-install (hooks/link.sh) is never run", "howdah store bind "+search1+" --stack HOWDAH/1.0")
		want(t, "in effect", s.inEffect(), nil)
		s.warnedOf(bound(acting(store.Bind, search1), searchOnBuiltIn), "written for HDP/2.6", "no hook of", "as root")
		s.restart()
		want(t, "in effect", s.inEffect(), []string{"search " + search1})
		want(t, "the obstacles", got(s.view().Obstacles(s.ctx, store.DefaultStack, "search"))(t), nil)
		want(t, "enabled", got(s.Catalog(s.ctx))(t).Items[0].Enabled, true)

		s.do(bound(s.bringing(store.Update, mpacktest.NewOlder("1.1.0.0-7"), search1), searchOnBuiltIn))
		want(t, "in effect", s.inEffect(), []string{"search " + search2})
		s.run(got(s.PlanRollback(s.ctx, "", false))(t))
		want(t, "in effect", s.inEffect(), []string{"search " + search1})

		wantCode(t, s.refusal(acting(store.Uninstall, search1)), mpack.ResourceInUse, "unbind it first")
		s.do(bound(acting(store.Unbind, search1), searchOnBuiltIn))
		want(t, "in effect", s.inEffect(), nil)
		s.warnedOf(acting(store.Uninstall, search1, search2), "no hook of")
		s.restart()
		want(t, "the catalog", got(s.Catalog(s.ctx))(t).Items, nil)
	})
}

func TestAnOlderAddonNeedsNoBindingWhereItsStackIs(t *testing.T) {
	s := newShop(t)
	s.do(s.installing(mpacktest.New("hdp/1").Stack("HDP/2.6")))
	s.do(s.bringing(store.Install, mpacktest.NewOlder("1.0-SNAPSHOT")))
	places := func() (stacks []string) {
		for _, item := range got(s.Catalog(s.ctx))(t).Items {
			stacks = append(stacks, item.String())
		}
		return stacks
	}
	want(t, "the stacks", places(), []string{"HDP/2.6"})
	s.do(bound(acting(store.Bind, search1), searchOnBuiltIn))
	want(t, "the stacks", places(), []string{"HDP/2.6", "HOWDAH/1.0"})
	want(t, "in effect", s.inEffect(), []string{"search " + search1, "search " + search1})
}

func TestAnUpdateDropsTheBindingOfAnAddonThatIsGone(t *testing.T) {
	s := newShop(t)
	older := mpacktest.NewOlder("1")
	older["search/mpack.json"] = strings.Replace(older["search/mpack.json"], "search-ambari.mpack", "search", 1)
	s.do(bound(s.bringing(store.Install, older), searchOnBuiltIn))
	s.do(s.updating("search/1", addon("search/2")))
	want(t, "in effect", s.inEffect(), []string{"search search/2"})
	want(t, "the bindings", got(s.Bindings(s.ctx))(t).Items, nil)
}

// tools has the extension TOOLS, whose service WRAPPER extends a common service that it lacks.
func tools(services ...string) mpacktest.Older {
	p := mpacktest.Older{
		"mpack.json": `{"name": "tools", "version": "1", "artifacts": [{"type": "extension-definitions", "source_dir": "ext"}]}`,
		"ext/TOOLS/0.9-beta/metainfo.xml": "<metainfo><prerequisites><min-stack-versions><stack><name>HDP</name><version>2.*</version></stack>" +
			"</min-stack-versions></prerequisites></metainfo>",
		"ext/TOOLS/0.9-beta/services/WRAPPER/metainfo.xml": mpacktest.Metainfo("WRAPPER", "<extends>common-services/SEARCH/1.10.3-10</extends>"),
	}
	for _, service := range services {
		p["ext/TOOLS/0.9-beta/services/"+service+"/metainfo.xml"] = mpacktest.Metainfo(service, "<commandScript><script>check.py</script></commandScript>")
	}
	return p
}

func TestAnOlderPackIsUsedWithoutWhatLacksAParent(t *testing.T) {
	s := newShop(t)
	s.warnedOf(s.bringing(store.Import, tools("LINT")),
		"is used without what this touches: ext/TOOLS/0.9-beta/services/WRAPPER/metainfo.xml:2: WRAPPER extends",
		"LINT cannot run: ext/TOOLS/0.9-beta/services/LINT/metainfo.xml:2: package/check.py is missing", "the version 2.* is read as 2")
	s.run(got(s.PlanServices(s.ctx, s.selecting(nil, "tools/1 LINT")))(t))
	want(t, "in effect", s.inEffect(), []string{"lint tools/1"})
	wantText(t, strings.Join(got(s.Packs(s.ctx))(t)[0].Services[0].Obstacles, "\n"), "check.py is missing")

	s.do(s.bringing(store.Install, mpacktest.NewOlder("1.0-SNAPSHOT")))
	want(t, "with the parent", s.inEffect(), []string{"lint tools/1", "wrapper tools/1"})
	s.run(got(s.PlanRollback(s.ctx, "", false))(t))
	want(t, "without it again", s.inEffect(), []string{"lint tools/1"})
}

func TestAnOlderPackBuildsOnAnotherThatIsActive(t *testing.T) {
	s := newShop(t)
	s.warnedOf(s.bringing(store.Import, tools()), "unavailable")
	wantCode(t, s.refusal(acting(store.Enable, "tools/1")), mpack.InvalidManifest, "which no pack provides")
	s.warnedOf(s.bringing(store.Install, mpacktest.NewOlder("1.0-SNAPSHOT")), "howdah store bind")
	s.run(got(s.PlanServices(s.ctx, s.selecting(nil, "tools/1 WRAPPER")))(t))
	want(t, "in effect", s.inEffect(), []string{"wrapper tools/1"})
	wantCode(t, s.refusal(acting(store.Uninstall, search1)), mpack.ResourceInUse, "another pack relies on")
}

func TestAnOlderAddonCannotReplaceAServiceOfTheStack(t *testing.T) {
	s := newShop(t)
	s.do(s.installing(addon("search/1")))
	wantCode(t, s.refusal(bound(s.bringing(store.Install, mpacktest.NewOlder("2")), searchOnBuiltIn)), mpack.ResourceConflict, "more than one provider")
}
