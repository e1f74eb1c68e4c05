package integration

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/internal/server"
	"howdah.dev/howdah/internal/store/hook"
)

func (s *site) backUp(wanted client.BackupRequest) (file string) {
	s.t.Helper()
	download, err := s.api.Backup(s.ctx, wanted)
	check(s.t, err)
	content, err := io.ReadAll(download)
	check(s.t, err)
	check(s.t, download.Close())
	file = filepath.Join(s.dir, "backup")
	writeFile(s.t, file, string(content))
	return file
}

// restoreAcross replaces the server with one from a backup, on the other kind of database.
func (s *site) restoreAcross(file string) server.Restored {
	s.t.Helper()
	s.stopServer()
	_, err := server.Restore(s.ctx, s.config, file)
	if s.config.Database == "" {
		wantError(s.t, err, "holds a server's database already")
		s.config.Database = dbtest.Postgres(s.t)
	} else {
		wantError(s.t, err, "a server has used it already")
		s.config.Database = ""
	}
	check(s.t, os.RemoveAll(s.config.DataDir))
	restored, err := server.Restore(s.ctx, s.config, file)
	check(s.t, err)
	s.startServer()
	return restored
}

// installWithSlowHook returns while a hook that adds a line to the file of effects waits for release.
func (s *site) installWithSlowHook() (operationID, effects string, release func()) {
	s.t.Helper()
	effects = filepath.Join(s.dir, "effects")
	writeFile(s.t, effects, "")
	script := fmt.Sprintf("echo ran >>%[1]s\nwhile [ -e %[1]s ] && [ ! -e %[1]s.done ]; do sleep 0.05; done\n", effects) + mpacktest.Receipt(hook.Applied, hook.Applied)
	slow := mpacktest.New("slow/1.0").Addon("slow", mpacktest.Service("slow", "hello")).
		Hook(mpack.Hook{Name: "before-install", Scope: mpack.ScopeDefinitions, TimeoutSeconds: 90}, script)
	upload, err := s.api.UploadPack(s.ctx, client.PackUploadRequest{Archive: bytes.NewReader(slow.Archive())})
	check(s.t, err)
	plan, err := s.api.PlanStoreMutation(s.ctx, client.StoreMutation{Action: client.StoreActionInstall, ArchiveDigests: []string{upload.ArchiveDigest}, Activate: true})
	check(s.t, err)
	operation, err := s.api.ApplyStorePlan(s.ctx, plan.ID)
	check(s.t, err)
	eventually(s.t, "the hook runs", func() bool { return readFile(s.t, effects) != "" })
	return operation.ID, effects, func() { writeFile(s.t, effects+".done", "") }
}

func (s *site) awaitPhase(operationID, phase string) {
	s.t.Helper()
	eventually(s.t, "the operation is "+phase, func() bool {
		operation, err := s.api.Operation(s.ctx, operationID)
		check(s.t, err)
		return operation.Phase == phase
	})
}

func TestABackupRestoresIntoTheOtherDatabase(t *testing.T) {
	scenario(t, func(t *testing.T, s *site) {
		file := shop + "    config: {worker: {mode: '{{secret.motto}}'}}\nsecrets: {motto: {generate: true}}\n"
		s.given(file)
		before := s.pids()
		release := s.hold("stop web@m1")
		stopping, err := s.api.Stop(s.ctx, wholeShop)
		check(t, err)
		s.awaitEvent("stop web@m1")
		backup := s.backUp(client.BackupRequest{Software: true})

		// The world goes on: the stop ends, and is undone.
		release()
		s.succeed(stopping, nil)
		s.succeed(s.api.Start(s.ctx, wholeShop))
		running := s.pids()
		wantEqual(t, "the number of processes", len(running), len(before))
		s.takeEvents()

		wantEqual(t, "the halted operations", len(s.restoreAcross(backup).Halted), 1)
		s.awaitOnline(true, "m1", "w1", "w2")
		s.awaitPhase(stopping.ID, client.PhaseCancelled)
		wantEqual(t, "the processes", s.pids(), running)
		s.wantEvents()

		s.succeed(s.api.Start(s.ctx, wholeShop)) // to the backup, it is being stopped

		// A new host needs the secret, the software and the CA.
		check(t, os.Remove(filepath.Join(s.dir, "toy.tar")))
		s.startAgents("w3")
		s.apply(strings.Replace(file, "m1, w1, w2", "m1, w1, w2, w3", 1))
		s.wantEvents("start worker@w3")
	})
}

func TestARestoreRunsNoHookAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		id, effects, release := s.installWithSlowHook()
		backup := s.backUp(client.BackupRequest{OmitSecretsKey: true})
		release()
		s.awaitPhase(id, client.PhaseSucceeded)

		wantEqual(t, "the missing key", s.restoreAcross(backup).MissingKey, filepath.Join(s.config.DataDir, "secrets.key"))
		s.awaitPhase(id, client.PhaseRecoveryRequired)
		check(t, errorOf(s.api.RecoverOperation(s.ctx, id)))
		s.resolveUnknownHook(id)
		wantEqual(t, "the effects", readFile(t, effects), "ran\n")
	})
}

// resolveUnknownHook needs the pack's archive, to publish it.
func (s *site) resolveUnknownHook(id string) {
	s.t.Helper()
	eventually(s.t, "the hook's effect is unknown", func() bool {
		runs, err := s.api.HookRuns(s.ctx, id)
		check(s.t, err)
		return slices.ContainsFunc(runs, func(run client.HookRun) bool { return run.State == hook.Unknown })
	})
	s.awaitPhase(id, client.PhaseRecoveryRequired)
	alerts, err := s.api.Alerts(s.ctx, "")
	check(s.t, err)
	wantEqual(s.t, "whether an alert names it", slices.ContainsFunc(alerts, func(a client.Alert) bool {
		return a.Name == "operation_paused" && strings.Contains(a.Hint, id)
	}), true)
	check(s.t, errorOf(s.api.ResolveOperation(s.ctx, id, client.Resolution{Outcome: "applied", Reason: "the file has its line"})))
	s.awaitPhase(id, client.PhaseSucceeded)
}

func TestAMoveToPostgreSQLKeepsAgentsAndOperations(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open("m1", "w1", "w2")
	s.interrupt(func(client.Operation) {
		alone := s.config
		s.config.Database = dbtest.Postgres(t)
		wantError(t, server.MoveToPostgres(s.ctx, s.config), "another server is using")
		s.stopServer()
		check(t, server.MoveToPostgres(s.ctx, s.config))
		wantError(t, s.tryServer(alone), "has moved to PostgreSQL")

		// Another server needs nothing but the key.
		s.config.SecretsKeyFile, s.config.DataDir = filepath.Join(alone.DataDir, "secrets.key"), alone.DataDir+"2"
		s.startServer()
	})
}

func TestAForgottenDatabaseStartsNoEmptyInstallation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.config.Database = dbtest.Postgres(t)
	s.startServer()
	s.stopServer()
	forgetful := s.config
	forgetful.Database = ""
	wantError(t, s.tryServer(forgetful), "name its PostgreSQL with --database")
}

func TestARestoreLeavesAnotherUsersDirectoryAlone(t *testing.T) {
	t.Parallel()
	dir := "/"
	if os.Geteuid() == 0 {
		dir = t.TempDir()
		check(t, os.Chown(dir, 65534, 65534))
	}
	_, err := server.Restore(t.Context(), server.Config{DataDir: dir}, "howdah.backup")
	wantError(t, err, "belongs to another user")
}
