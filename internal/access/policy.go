package access

// rule says who may use a route.
type rule int

const (
	// undeclared is for administrators, and is audited even if it only reads.
	undeclared rule = iota
	anyone
	// anyUser is for routes that concern only the caller.
	anyUser
	// wholeUser keeps out a narrowed token, which could otherwise get itself more.
	wholeUser
	// These two mean the route's cluster. Without one they need a viewer of all, and an administrator.
	viewer
	operator
	// operatorOfFile is for a cluster that only its file names. Package cluster asks for the role once it has read that.
	operatorOfFile
	administrator
)

// policy lists the routes of Howdah's API by their IDs, and Ambari's store by its patterns.
// The console and the rest of Ambari's API call these, and so can do no more.
var policy = invert(map[rule][]string{
	anyone:    {"login", "login-by-link", "list-login-methods", "begin-oidc-login", "finish-oidc-login"},
	anyUser:   {"get-own-token", "revoke-token"},
	wholeUser: {"change-password", "create-token", "list-tokens"},
	viewer: {
		"list-servers", "list-hosts", "get-host", "list-clusters", "get-cluster", "list-summaries", "get-summary",
		"list-alerts", "list-scrape-targets", "get-metrics",
		"get-racks", "get-rack-overview", "list-nodes", "get-locality",
		"get-file", "get-config", "list-versions-of-cluster", "list-versions-of-service", "compare-versions-of-cluster",
		"compare-versions-of-service", "compare-defaults-of-cluster", "compare-defaults-of-service",
		"list-secrets", "list-records", "get-record", "list-commands", "get-program-needs",
		"list-operations", "get-operation", "get-timeline", "list-hook-runs", "get-handoff",
		"list-releases", "list-snapshots", "get-store-plan",
		"list-blueprints", "get-blueprint", "export-blueprint", "convert-blueprint",
		"GET /mpack_capabilities", "GET /mpack_capabilities/manifest_schema", "GET /mpack_services", "GET /mpack_bindings",
		"GET /mpacks", "GET /mpacks/{name}/versions/{version}", "GET /mpacks/{name}/versions/{version}/usages",
		"GET /mpack_plans/{id}", "GET /mpack_operations", "GET /mpack_operations/{id}", "GET /mpack_operations/{id}/members",
		"GET /mpack_operations/{id}/deployment", AmbariRead,
	},
	operator: {
		// These only read, but what they read can hold a secret, or the names of a file system's files.
		"get-log", "get-drift-of-cluster", "get-drift-of-service", "get-plan", "audit-racks", "what-if", "explain-file",
		"reveal-secret", "reveal-record", "get-program-setup",

		"start-cluster", "start-service", "stop-cluster", "stop-service", "check-cluster", "check-service", "run-command",
		"start-instances", "stop-instances",
		"save-file", "edit-config", "adopt-drift", "roll-back-config-of-cluster", "roll-back-config-of-service", "set-secret", "delete-secret",
		"plan-config", "plan-restart-of-cluster", "plan-restart-of-service", "plan-finalize-of-cluster", "plan-finalize-of-service",
		"plan-maintenance", "plan-purge", "plan-rack-move", "plan-rack-import", "plan-rack-repair",
		"apply", "cancel-operation", "resume-operation", AmbariChange,
	},
	// get-software is what `howdah run` needs, and an archive belongs to no cluster.
	operatorOfFile: {"plan", "plan-cluster", "get-software"},
	administrator:  {"list-users", "list-audit-entries", "get-setup", "back-up", "import-software"},
})

// The routes of Ambari's API outside its store.
const (
	AmbariRead   = "ambari-read"
	AmbariChange = "ambari-change"
)

func invert(routes map[rule][]string) map[string]rule {
	rules := map[string]rule{}
	for rule, names := range routes {
		for _, name := range names {
			rules[name] = rule
		}
	}
	return rules
}
