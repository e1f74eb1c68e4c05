package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/agent"
)

func TestAnOperatorsFileStaysWithinItsCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open("m1", "w1", "w2")
	s.given(infra)
	const empty = "name: shop\nhosts: [w2]\nservices: {}\n"
	s.apply(empty)
	olga := s.client(s.userWith("olga", "operator:shop", "operator:fresh"))

	for file, reason := range map[string]string{
		noInfra: "needs the role operator:infra",
		"{name: fresh, hosts: [m1], services: {}}": "bringing the host m1",
		strings.Replace(empty, "w2", "w2, w1", 1):  "bringing the host w1",
		appUsing("infra/store"):                    "the record infra/store needs the role operator:infra",
		"{name: shop, hosts: [w2], services: {store: {software: {version: x, path: /opt/x}}}}": "software from a source",
	} {
		wantRefusal(t, errorOf(olga.Plan(s.ctx, []byte(file))), http.StatusForbidden, reason, "olga has only operator:fresh, operator:shop")
		if strings.Contains(file, "name: shop") {
			wantRefusal(t, errorOf(olga.SaveClusterFile(s.ctx, "shop", client.SaveFileRequest{Base: 1, File: []byte(file)})), http.StatusForbidden, reason)
		}
	}
	wantRefusal(t, errorOf(olga.Apply(s.ctx, s.plan(noInfra).ID, client.ApplyRequest{})), http.StatusForbidden, "operator:infra")
	check(t, errorOf(olga.Plan(s.ctx, []byte("{name: fresh, hosts: [], services: {}}"))))

	// What an administrator has let in, the operator can go on with.
	s.given(appUsing("infra/store"))
	check(t, errorOf(olga.Plan(s.ctx, []byte(appUsing("infra/store")+"# again\n"))))

	failed := s.finish(s.submit(s.plan(infra + "    config: {master: {mode: broken}}\n")))
	wantText(t, fmt.Sprint(stepsIn(failed, client.StepFailed)[0].Failure.Log), "no such mode")
	seen, err := olga.Follow(s.ctx, failed.ID, nil)
	check(t, err)
	wantEqual(t, "the output that another cluster's operator sees", stepsIn(seen, client.StepFailed)[0].Failure.Log, nil)
}

func TestUsersAndTheirTokens(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		olga := s.client(s.userWith("olga", "operator:shop", "operator:lab"))
		narrow := func(roles ...string) (client.Token, error) {
			return olga.CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenAPI, Roles: roles})
		}
		wantRefusal(t, errorOf(narrow("administrator")), http.StatusForbidden, "needs the role administrator")
		wantRefusal(t, errorOf(narrow("operator")), http.StatusBadRequest, "is not a role")
		wantRefusal(t, errorOf(olga.CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: 60})), http.StatusForbidden, "administrator")
		token, err := narrow("operator:lab")
		check(t, err)
		script := s.client(token.Secret)
		wantRoles := func(roles ...string) {
			t.Helper()
			own, err := script.OwnToken(s.ctx)
			check(t, err)
			wantEqual(t, "the token's roles", own.Roles, roles)
		}
		wantRoles("operator:lab")
		wantRefusal(t, errorOf(script.ConsoleLink(s.ctx, time.Minute)), http.StatusForbidden, "without roles of its own")
		for _, other := range []*client.Client{s.api, olga} {
			own, err := other.OwnToken(s.ctx)
			check(t, err)
			wantRefusal(t, script.RevokeToken(s.ctx, own.ID), http.StatusNotFound)
		}
		visible, err := olga.Tokens(s.ctx)
		check(t, err)
		wantEqual(t, "the number of her own tokens", len(visible), 2)

		daily, err := olga.CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenAPI, TTLSeconds: 24 * 3600})
		check(t, err)
		wantRefusal(t, errorOf(s.client(daily.Secret).CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenAPI})), http.StatusForbidden, "outlives it")

		change := func(name string, change client.UserChange) error {
			return errorOf(s.api.ChangeUser(s.ctx, name, change))
		}
		check(t, change("olga", client.UserChange{Roles: []string{"operator:shop"}}))
		wantRoles("viewer")
		check(t, change("olga", client.UserChange{Disabled: new(true)}))
		wantRefusal(t, errorOf(script.Hosts(s.ctx)), http.StatusUnauthorized, "disabled")
		wantRefusal(t, errorOf(olga.Login(s.ctx, client.Credentials{User: "olga", Password: userPassword})), http.StatusUnauthorized, "disabled")
		check(t, change("olga", client.UserChange{Disabled: new(false), Roles: []string{"administrator"}}))
		wantRoles("operator:lab")
		wantRefusal(t, errorOf(s.api.AddUser(s.ctx, client.UserRequest{Name: "olga", Password: userPassword, Roles: []string{"viewer"}})), http.StatusConflict, "already")
		check(t, s.api.RemoveUser(s.ctx, "olga"))
		s.userWith("olga", "viewer")
		wantRefusal(t, errorOf(script.Hosts(s.ctx)), http.StatusUnauthorized, "revoked")

		for _, err := range []error{
			change("admin", client.UserChange{Disabled: new(true)}), change("admin", client.UserChange{Roles: []string{"viewer"}}), s.api.RemoveUser(s.ctx, "admin"),
		} {
			wantRefusal(t, err, http.StatusConflict, "last administrator")
		}
		check(t, errorOf(s.api.Users(s.ctx)))
	})
}

func TestTheAuditLog(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open("m1")
		vera := s.client(s.userWith("vera", "viewer"))
		s.apply("{name: shop, hosts: [], services: {}}")
		const value = "hunter2-hunter2"
		check(t, errorOf(s.api.SetSecret(s.ctx, "shop", "key", client.SecretRequest{Value: value})))
		wantRefusal(t, errorOf(vera.RevealSecret(s.ctx, "shop", "key")), http.StatusForbidden)
		check(t, errorOf(vera.Hosts(s.ctx)))
		wantRefusal(t, s.api.RemoveHost(s.ctx, "m2"), http.StatusNotFound)
		for _, name := range []string{"vera", value} {
			wantRefusal(t, errorOf(vera.Login(s.ctx, client.Credentials{User: name, Password: value})), http.StatusUnauthorized)
		}

		entries, err := s.api.Audit(s.ctx, client.AuditQuery{})
		check(t, err)
		var lines []string
		for _, e := range slices.Backward(entries) {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(e.User, e.Action, e.Cluster, e.Outcome)), " "))
			if text := fmt.Sprint(e); strings.Contains(text, value) || strings.Contains(text, "howdah_") || !strings.HasPrefix(e.Address, "127.") {
				t.Errorf("the entry is %s", text)
			}
		}
		wantEqual(t, "the log", lines, []string{
			"admin login done", "admin create-token done", "admin join-host done", "admin add-user done", "vera login done",
			"admin plan shop done", "admin apply shop done", "admin plan shop done", "admin set-secret shop done",
			"vera reveal-secret shop refused", "admin remove-host failed", "vera login refused", "login refused",
		})
		older, err := s.api.Audit(s.ctx, client.AuditQuery{User: "admin", Cluster: "shop", Outcome: "done", Before: entries[4].ID, Since: entries[6].Time})
		check(t, err)
		wantEqual(t, "a part of it", older[:2], entries[5:7])
	})
}

func TestARevokedHostIsCutOffUntilItGetsATokenOfItsOwn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		config, ended := s.agentConfig("m1"), make(chan error, 1)
		go func() { ended <- agent.Run(s.ctx, config) }()
		s.awaitOnline(true, "m1")
		check(t, s.api.RevokeHost(s.ctx, "m1"))
		wantError(t, <-ended, "was revoked", "howdah token create --host m1")

		s.stopServer()
		s.startServer()
		wantError(t, agent.Run(s.ctx, config), "howdah token create --host m1")
		token, err := s.api.CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: 60, Host: "m1"})
		check(t, err)
		s.adjustAgent = func(config *agent.Config) { config.Token = token.Secret }
		s.startAgents("m1")
	})
}

// These are the calls of Kubernetes' RecordExport and RecordImport, with the roles that the docs give them.
func TestNarrowTokensCarryRecords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open()
	narrow := func(role string) *client.Client {
		token, err := s.api.CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenAPI, Roles: []string{role}})
		check(t, err)
		return s.client(token.Secret)
	}
	exporter, importer := narrow("operator:kube"), narrow("viewer:kube")
	wantRefusal(t, errorOf(exporter.ClusterFile(s.ctx, "kube", 0)), http.StatusNotFound)
	plan, err := exporter.PlanCluster(s.ctx, "kube", client.PlanRequest{File: []byte("{name: kube, hosts: [], services: {}, records: {zk: {A: b}}}")})
	check(t, err)
	started, err := exporter.Apply(s.ctx, plan.ID, client.ApplyRequest{})
	check(t, err)
	s.succeed(exporter.Follow(s.ctx, started.ID, nil))
	check(t, errorOf(exporter.Records(s.ctx, "kube")))
	record, err := importer.Record(s.ctx, "kube", "zk")
	check(t, err)
	wantEqual(t, "the record", record, client.Record{"A": "b"})
	wantRefusal(t, errorOf(importer.Clusters(s.ctx)), http.StatusForbidden, "this token of admin has only viewer:kube")
}
