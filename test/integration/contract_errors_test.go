package integration

import (
	"net/http"
	"strings"
	"testing"
)

const unknownUUID = "00000000-0000-4000-8000-000000000000"

func TestContractRefusesPlans(t *testing.T) {
	withAmbariClient(t, func(_ *testing.T, a ambariClient) {
		install := func(pack contractPack, bindings ...jsonRecord) ambariReply {
			return a.tryPlan(contractMutation("INSTALL", a.upload(pack), nil, bindings...))
		}
		needing := func(id, name, other string) contractPack {
			return genericExtension(id, name).with("dependencies", []jsonRecord{{"name": other, "version": "1"}})
		}
		nginx, base := genericExtension("nginx/1.0", "NGINX"), []string{"generic-base/1.0"}
		a.refused(http.StatusBadRequest, "DEPENDENCY_MISSING", install(nginx))
		a.carryOut(contractMutation("INSTALL", a.upload(genericBase("generic-base/1.0"), nginx), nil, genericBinding("NGINX")))

		a.refused(http.StatusBadRequest, "DEPENDENCY_CYCLE", a.tryPlan(contractMutation("IMPORT", a.upload(needing("hen/1", "HEN", "egg"), needing("egg/1", "EGG", "hen")), nil)))
		a.refused(http.StatusBadRequest, "VERSION_INCOMPATIBLE", install(genericExtension("late/1", "LATE").with("prerequisites", jsonRecord{"min_ambari_version": "99"})))
		a.refused(http.StatusBadRequest, "INVALID_TARGET", install(genericExtension("web/1", "WEB"), genericBinding("OTHER")))
		a.refused(http.StatusNotFound, "NOT_FOUND", a.tryPlan(contractMutation("IMPORT", []string{hexSHA256("never uploaded")}, nil)))
		a.refused(http.StatusNotFound, "NOT_FOUND", a.tryPlan(contractMutation("ENABLE", nil, []string{"nothing/1"})))
		a.refused(http.StatusConflict, "RELEASE_CONFLICT", install(genericExtension("nginx/1.0", "OTHER")))
		a.refused(http.StatusConflict, "RESOURCE_CONFLICT", install(genericExtension("rival/1", "NGINX"), genericBinding("NGINX")))
		a.refused(http.StatusConflict, "RESOURCE_IN_USE", a.tryPlan(contractMutation("UNINSTALL", nil, base)))
		unbounded := a.refused(http.StatusBadRequest, "UNSUPPORTED_OPERATION", install(genericExtension("bold/1", "BOLD").withHook("SERVER", "true")))
		a.wantValues(unbounded, `{"reason": "UNBOUNDED_HOOK_SCOPE"}`)

		item := a.catalog().where("items", "service_name", "NGINX").text("id")
		a.refused(http.StatusConflict, "STALE_PLAN", a.tryServicePlan(nil, hexSHA256("no item")))
		a.refused(http.StatusBadRequest, "INVALID_TARGET", a.tryServicePlan(7, item))
		a.refused(http.StatusBadRequest, "INVALID_TARGET", a.tryServicePlan(nil, item, a.catalog().where("items", "service_name", "STORE").text("id")))

		// The newest match is taken, but 2 and 2.0 rank equal.
		twins := a.upload(genericBase("generic-base/2"), genericBase("generic-base/2.0"), genericExtension("torn/1", "TORN"))
		a.refused(http.StatusBadRequest, "DEPENDENCY_AMBIGUOUS", a.tryPlan(contractMutation("IMPORT", twins, nil)))
	})
}

func TestContractListsABrokenPackAsUnavailable(t *testing.T) {
	withAmbariClient(t, func(_ *testing.T, a ambariClient) {
		broken := genericExtension("broken/1", "BROKEN")
		broken.files["extensions/BROKEN/1.0/services/BROKEN/metainfo.xml"] = "<metainfo>"
		a.carryOut(contractMutation("IMPORT", a.upload(genericBase("generic-base/1.0"), broken), nil))
		a.wantValues(a.catalog().where("unavailable", "release_id", "broken/1"), `{"code": "INVALID_MANIFEST"}`)
		a.refused(http.StatusBadRequest, "INVALID_MANIFEST", a.tryPlan(contractMutation("ENABLE", nil, []string{"broken/1"}, genericBinding("BROKEN"))))
	})
}

func TestContractRefusesSubmissions(t *testing.T) {
	withAmbariClient(t, func(_ *testing.T, a ambariClient) {
		mutation := contractMutation("IMPORT", a.upload(genericBase("generic-base/1.0")), nil)
		first, second := a.plan(mutation).text("id"), a.plan(mutation).text("id")
		for _, key := range []string{"", "two words", "café", strings.Repeat("k", 201)} {
			a.refused(http.StatusBadRequest, "INVALID_MANIFEST", a.trySubmit(first, key))
		}
		for _, id := range []string{unknownUUID, "no\x00plan"} {
			a.refused(http.StatusNotFound, "NOT_FOUND", a.trySubmit(id, "key"))
		}
		a.refused(http.StatusBadRequest, "UNSUPPORTED_SCHEMA", a.send("POST /mpack_operations", `{"schema_version": 2, "plan_id": "`+first+`"}`, "Idempotency-Key", "key"))

		id := a.expect(http.StatusAccepted, a.trySubmit(first, "key")).text("id")
		a.await(id, "SUCCEEDED")
		a.wantValues(a.expect(http.StatusAccepted, a.trySubmit(first, "key")), `{"id": %q, "phase": "SUCCEEDED"}`, id)
		a.refused(http.StatusConflict, "IDEMPOTENCY_CONFLICT", a.trySubmit(second, "key"))
		a.refused(http.StatusBadRequest, "UNSUPPORTED_OPERATION", a.send("GET /mpack_operations/"+id+"/deployment", ""))
	})
}

func TestContractTakesOnlyStrictJSON(t *testing.T) {
	withAmbariClient(t, func(t *testing.T, a ambariClient) {
		good := canonicalJSON(contractMutation("IMPORT", a.upload(genericBase("generic-base/1.0")), nil))
		edited := func(from, to string) string {
			wantText(t, good, from)
			return strings.Replace(good, from, to, 1)
		}
		for code, bodies := range map[string][]string{
			"INVALID_MANIFEST":   {"", "{", good + "{}", edited(`"bindings":[]`, `"bindings":[],"bindings":[]`)},
			"UNSUPPORTED_SCHEMA": {edited(`"schema_version":1`, `"schema_version":2`)},
			"INVALID_RECEIPT": {
				"[]", "null", "{}", edited(`"bindings":[],`, ""), edited(`"bindings":[]`, `"bindings":null`), edited(`"bindings":[]`, `"bindings":[],"more":1`),
				edited(`"bindings"`, `"Bindings"`), edited(`"activate":false`, `"activate":0`), edited(`"activate":false`, `"activate":"false"`),
				edited(`"schema_version":1`, `"schema_version":"1"`), edited("IMPORT", "ROLLBACK"), edited(`"activate":false`, `"activate":true`),
			},
		} {
			for _, body := range bodies {
				t.Log(body)
				a.refused(http.StatusBadRequest, code, a.send("POST /mpack_plans", body))
			}
		}
		a.refused(http.StatusBadRequest, "INVALID_RECEIPT", a.send("POST /mpack_service_plans", `{"schema_version": 1, "service_ids": [], "maintenance": false}`))
		a.refused(http.StatusBadRequest, "INVALID_RECEIPT", a.send("POST /mpack_operations", `{"schema_version": 1}`, "Idempotency-Key", "key"))

		largest := good + strings.Repeat(" ", 1<<20-len(good))
		a.expect(http.StatusCreated, a.send("POST /mpack_plans", largest))
		a.refused(http.StatusRequestEntityTooLarge, "UPLOAD_LIMIT", a.send("POST /mpack_plans", largest+" "))
	})
}

func TestContractFindsNothingUnderOddNames(t *testing.T) {
	withAmbariClient(t, func(t *testing.T, a ambariClient) {
		for _, name := range []string{unknownUUID, "nothing", "no%00thing", "no%FFthing"} {
			for _, call := range []string{
				"GET /mpack_plans/*", "GET /mpack_operations/*", "GET /mpack_operations/*/members", "GET /mpack_operations/*/deployment",
				"POST /mpack_operations/*/recover", "POST /mpack_operations/*/retry", "POST /mpack_operations/*/cancel",
				"GET /mpacks/*/versions/1", "GET /mpacks/toy/versions/*/usages",
			} {
				a.refused(http.StatusNotFound, "NOT_FOUND", a.send(strings.Replace(call, "*", name, 1), ""))
			}
		}
		for _, call := range []string{"GET /mpack_nothing", "DELETE /mpacks"} {
			reply := a.send(call, "")
			a.refused(http.StatusNotFound, "NOT_FOUND", reply)
			wantText(t, reply.body.child("error").text("message"), "/api/howdah/v1")
		}
	})
}

func TestContractHidesTheCauseOfAFault(t *testing.T) {
	withAmbariClient(t, func(t *testing.T, a ambariClient) {
		check(t, errorOf(a.site.database().ExecContext(a.site.ctx, "ALTER TABLE users RENAME TO mislaid")))
		reply := a.send("GET /mpacks", "")
		a.refused(http.StatusServiceUnavailable, "STORAGE_FAILURE", reply)
		wantEqual(t, "the message", reply.body.child("error").text("message"), "the server failed; its log has the cause")
	})
}
