package integration

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack/mpacktest"
)

func TestAnUpdateReachesHostsWithTheNextApplyAndCanBeRolledBack(t *testing.T) {
	s := cacheSite(t)
	s.given(shopWithCache)
	before, settings := s.status(), s.cacheSettings("w1")

	update := s.cacheUpdate(s.fasterCache())
	update.Maintenance = false
	refusal := wantConflict(t, errorOf(s.api.PlanStoreMutation(s.ctx, update)), client.CodeStoreMaintenanceRequired, "shop")
	wantEqual[any](t, "the affected clusters", refusal.Details["affected_clusters"], []any{"shop"})
	update.Maintenance = true
	s.changeStore(update)

	waiting := s.shopService("cache")
	wantText(t, waiting.Notice, "cache/1.1.0", "the next apply")
	wantEqual(t, "the applied release and snapshot", []string{waiting.Definition.PackVersion, waiting.Snapshot}, []string{"1.0.0", before.Services[0].Snapshot})
	s.succeed(s.api.Stop(s.ctx, shopsCache))
	wantEqual(t, "the snapshot of a start", s.succeed(s.api.Start(s.ctx, shopsCache)).Snapshot, waiting.Snapshot)
	wantEqual(t, "the file before the apply", s.cacheSettings("w1"), settings)
	s.wantEvents("stop node@w1", "start node@w1")

	plan := s.apply(shopWithCache)
	wantMoves(t, plan, "cache from 1.0.0 to 1.1.0")
	wantText(t, printed(plan), "~ move cache from the pack cache/1.0.0 to cache/1.1.0\n~ restart cache/node on w1\n", "- mode=normal\n      + mode=fast\n")
	moved := s.shopService("cache")
	wantEqual(t, "the release, the snapshot and the notice",
		[]string{moved.Definition.PackVersion, moved.Snapshot, moved.Notice}, []string{"1.1.0", s.snapshotInEffect(), ""})
	wantText(t, s.cacheSettings("w1"), "mode=fast")

	s.succeed(s.acceptStorePlan(s.api.PlanStoreRollback(s.ctx, client.StoreRollbackRequest{Maintenance: true})))
	wantText(t, s.cacheSettings("w1"), "mode=fast")
	wantMoves(t, s.apply(shopWithCache), "cache from 1.1.0 to 1.0.0")
	wantEqual(t, "the file after the rollback", s.cacheSettings("w1"), settings)
}

func TestAnUpdateMakesStaleOnlyThePlansThatTouchItsService(t *testing.T) {
	scenario(t, func(t *testing.T, s *site) {
		s.enableCache()
		s.given(shopWithCache)
		cache := s.shopService("cache")
		fasterStore := strings.Replace(shopWithCache, shop, shopWith("worker: {mode: fast}"), 1)
		forCache, forNewCluster, forStore := s.plan(strings.Replace(shopWithCache, "[w1]", "[w1, m1]", 1)), s.plan(depot), s.plan(fasterStore)

		s.changeStore(s.cacheUpdate(s.cachePack("1.1.0")))
		wantConflict(t, errorOf(s.submit(forCache)), client.CodeStale, "the definition of cache has changed")
		wantConflict(t, errorOf(s.submit(forNewCluster)), client.CodeStale, "the definition of cache has changed")
		s.succeed(s.submit(forStore))
		wantEqual(t, "the definition of the cache", s.shopService("cache").Definition, cache.Definition)

		// The new release renders the same files, and must still be recorded.
		plan := s.apply(fasterStore)
		wantMoves(t, plan, "cache from 1.0.0 to 1.1.0")
		wantChanges(t, plan)
		wantText(t, printed(plan), "record the definitions in effect, which changes nothing on any host")
		wantEqual(t, "the instances of the cache", s.shopService("cache").Instances, cache.Instances)
	})
}

func TestAPlanIsStaleOnceItsStackIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open("m1")
	archive := s.uploadTree(mpacktest.New("base/1.0").Stack("BARE/1.0").Tree(), ".")
	s.changeStore(client.StoreMutation{Action: client.StoreActionInstall, ArchiveDigests: []string{archive}, Activate: true})
	plan := s.plan("name: bare\nstack: BARE/1.0\nhosts: [m1]\nservices: {}\n")
	s.changeStore(client.StoreMutation{Action: client.StoreActionUninstall, ReleaseIDs: []string{"base/1.0"}})
	wantConflict(t, errorOf(s.submit(plan)), client.CodeStale, "the stack BARE/1.0")
}

func TestAClusterSavedWithoutAStackMovesWithNoRestart(t *testing.T) {
	s := cacheSite(t)
	s.given(shop)
	database := s.database()
	var state []byte
	check(t, database.QueryRowContext(s.ctx, `SELECT state FROM clusters`).Scan(&state))
	state = regexp.MustCompile(`"(stack|snapshot|label)":"[^"]*",`).ReplaceAll(state, nil)
	check(t, errorOf(database.ExecContext(s.ctx, `UPDATE clusters SET state = $1, stamp = ''`, state)))

	wantEqual(t, "the stack", s.status().Stack.String(), "HOWDAH/1.0")
	s.succeed(s.api.Check(s.ctx, wholeShop))
	plan := s.apply(shop)
	wantChanges(t, plan)
	wantText(t, printed(plan), "~ move store to a changed definition, still from the pack toy/1.0.0\n    its label goes from none to "+toyLabel)
	wantEqual(t, "the snapshot", s.shopService("store").Snapshot, s.snapshotInEffect())
}

func withRestartHook(tree fstest.MapFS) fstest.MapFS {
	const hooks = `{"hooks": [{"name": "before-upgrade", "type": "shell", "script": "hook.sh", "timeout_seconds": 5, "idempotent": true}], `
	manifest := tree["cache/mpack.json"]
	manifest.Data = append([]byte(hooks), manifest.Data[1:]...)
	tree["cache/hook.sh"] = &fstest.MapFile{Data: []byte("exit 1\n")}
	return tree
}

func TestTheStructureOfAServiceInUseCanOnlyGainAnOptionalComponent(t *testing.T) {
	s := cacheSite(t)
	s.given(shopWithCache)
	withHelper := func(version, count string) fstest.MapFS {
		return s.cachePack(version, "components:\n", "components:\n  helper: {count: "+count+", process: {command: [sleep, 90]}}\n")
	}
	renamed := s.cachePack("2.0.0", "on: node", "on: peer", "  node:", "  peer:")
	wantConflict(t, errorOf(s.api.PlanStoreMutation(s.ctx, s.cacheUpdate(renamed))), "RESOURCE_IN_USE", "node", "shop")
	for _, tree := range []fstest.MapFS{
		s.cachePack("2.1.0", "max: 3", "max: 2"),
		withHelper("2.2.0", "{min: 1}"),
		withRestartHook(withHelper("2.3.0", "{min: 1}")),
	} {
		refusal := wantRefusal(t, errorOf(s.api.PlanStoreMutation(s.ctx, s.cacheUpdate(tree))), http.StatusBadRequest, "shop")
		wantEqual(t, "the code of: "+refusal.Message, refusal.Code, "UNSUPPORTED_OPERATION")
	}
	s.changeStore(s.cacheUpdate(withHelper("1.1.0", "{min: 0, default: [0]}")))
	wantChanges(t, s.apply(shopWithCache))
	wantChanges(t, s.plan(strings.Replace(shopWithCache, "{node:", "{helper: {hosts: [m1]}, node:", 1)), "add cache/helper on m1")
}

func TestAPackStaysUntilItsServiceHasLeftEveryHost(t *testing.T) {
	s := cacheSite(t)
	s.given(shopWithCache)
	uninstall := client.StoreMutation{Action: client.StoreActionUninstall, ReleaseIDs: []string{firstCache}, Maintenance: true}
	wantInUse := func() {
		t.Helper()
		wantConflict(t, errorOf(s.api.PlanStoreMutation(s.ctx, uninstall)), "RESOURCE_IN_USE", "shop")
	}
	wantInUse()
	s.succeed(s.api.Stop(s.ctx, shopsCache))
	wantInUse()
	s.succeed(s.api.Start(s.ctx, shopsCache))
	s.takeEvents()

	// The removal is recorded, and then goes no further.
	removal, release := s.applyUntil(shop, "stop node@w1")
	check(t, errorOf(s.api.CancelOperation(s.ctx, removal.ID)))
	release()
	wantEqual(t, "the phase", s.finish(removal, nil).Phase, client.PhaseCancelled)
	wantInUse()

	s.apply(shop)
	s.changeStore(uninstall)
	wantRefusal(t, errorOf(s.api.Plan(s.ctx, []byte(shopWithCache))), http.StatusUnprocessableEntity, "cache")
}

// loseArchives starts the server again without any of the store's files.
func (s *site) loseArchives() {
	s.t.Helper()
	s.stopServer()
	lost := 0
	check(s.t, filepath.WalkDir(filepath.Join(s.config.DataDir, "store"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		lost++
		return os.Remove(path)
	}))
	if lost == 0 {
		s.t.Fatal("the store has no files to lose")
	}
	s.startServer()
	s.awaitOnline(true, "m1", "w1", "w2")
}

func TestAClusterOutlivesTheArchiveOfItsPack(t *testing.T) {
	s := cacheSite(t)
	s.given(shopWithCache)
	s.loseArchives()
	wantChanges(t, s.apply(strings.Replace(shopWithCache, "[w1]", "[w1, w2]", 1)), "add cache/node on w2")
	s.succeed(s.api.Check(s.ctx, shopsCache))
}

func TestABrokenDefinitionStopsOnlyPlans(t *testing.T) {
	s := cacheSite(t)
	s.given(shopWithCache)
	description := s.cachePack("1.0.0")[cacheDescription].Data
	check(t, errorOf(s.database().ExecContext(s.ctx, `DELETE FROM blobs WHERE digest = $1`, digest.Of(description))))
	s.loseArchives()

	refusal := wantRefusal(t, errorOf(s.api.Plan(s.ctx, []byte(shopWithCache))), http.StatusUnprocessableEntity, "line 9: cannot load cache from cache/1.0.0")
	wantEqual(t, "the number of mistakes", len(refusal.Mistakes), 1)
	s.succeed(s.api.Stop(s.ctx, shopsCache))
	s.succeed(s.api.Start(s.ctx, shopsCache))
	s.succeed(s.api.Check(s.ctx, shopsCache))
	wantEqual(t, "the state", s.status().State, client.StateHealthy)
	wantChanges(t, s.apply(shop), "remove cache/node on w1")
}
