// Package upgrade holds what each release left behind, and tests that this code still serves it: a server's
// data directory, an agent's, the OpenAPI description, and the shape of the agents' messages.
//
// A release adds its own, which then never changes:
//
//	go test ./test/upgrade -run TestRecord -record 0.2.0
//
// The keys in those directories were made for the fixtures, and guard nothing. With the tag e2e, one
// more test builds an earlier commit, and runs its server and agent against this one's.
package upgrade
