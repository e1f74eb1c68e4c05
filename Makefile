# Each target installs what it needs, or names the one command that will.
export CGO_ENABLED := 0

GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)

.PHONY: build demo test lint e2e bench generate clean

build:
	go build -o bin/howdah ./cmd/howdah

# DEMO_FLAGS="--check --dir /some/where" is passed on.
demo: build
	scripts/need.sh java maven
	exec bin/howdah demo $(DEMO_FLAGS)

test:
	scripts/need.sh java maven postgresql python3 curl
	go test -timeout 20m ./...

lint: $(GOLANGCI_LINT)
	scripts/need.sh shellcheck
	$(GOLANGCI_LINT) run
	find .ci bench internal packs scripts test -type f \( -name '*.sh' -o -path .ci/run \) -exec shellcheck {} +

$(GOLANGCI_LINT):
	GOBIN=$(abspath bin/tools) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/tools/golangci-lint $@

# It needs root, for network namespaces and service users. E2E_FLAGS="-test.run NAME" is passed on.
e2e: build
	scripts/need.sh jdk maven iproute2
	go test -tags e2e -c -o bin/e2e.test ./test/e2e
	test/e2e/run.sh $(E2E_FLAGS)

# BENCH_FLAGS="-rounds 5 store" is passed on. The suites are store, deploy, config and racks.
bench: build
	$(if $(filter store config racks,$(BENCH_FLAGS)),,scripts/need.sh java maven curl)
	$(if $(filter store deploy racks,$(BENCH_FLAGS)),,scripts/need.sh ansible-core)
	$(if $(filter store deploy config,$(BENCH_FLAGS)),,scripts/need.sh python3)
	go build -o bin/bench ./bench
	bin/bench $(BENCH_FLAGS)

# Run it after changing the Java classes, a shared file of the packs, or a YAML format.
generate:
	scripts/need.sh jdk maven
	scripts/build-java-classes.sh
	go run ./internal/tools/generate

clean:
	rm -rf bin dist
