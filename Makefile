# Each target installs what it needs, or names the one command that will.
export CGO_ENABLED := 0

GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)
NFPM_VERSION := v2.48.0
NFPM := bin/tools/nfpm-$(NFPM_VERSION)
RUFF_VERSION := 0.17.8
MYPY_VERSION := 2.5.0
PYTHON_TOOLS := bin/tools/ruff-$(RUFF_VERSION)-mypy-$(MYPY_VERSION)/bin
TYPESCRIPT := typescript@7.1.2
BIOME := @biomejs/biome@2.6.12

CHART_VERSION := $(shell sed -n 's/^appVersion: "\(.*\)"/\1/p' deploy/helm/howdah/Chart.yaml)

.PHONY: build dist images demo test lint lint-python e2e e2e-hosts e2e-console e2e-kube e2e-packages e2e-upgrade soak bench generate clean

build:
	go build -o bin/ ./cmd/howdah ./cmd/howdah-operator

# VERSION=1.2.3 names the release, and MAINTAINER="Name <address>" who answers for its packages.
VERSION ?= $(CHART_VERSION)
DIST_ARCHES ?= amd64 arm64
DIST_DIR ?= dist
dist: $(NFPM)
	scripts/dist.sh $(NFPM) '$(DIST_DIR)' '$(VERSION)' $(DIST_ARCHES)

$(NFPM):
	GOBIN=$(abspath bin/tools) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
	mv bin/tools/nfpm $@

# REGISTRY=registry.example.com/team also pushes, and INSECURE=1 lets it speak plain HTTP. ARCHES="amd64 arm64" makes one image of both.
TAG ?= $(CHART_VERSION)
ARCHES ?= $(shell go env GOARCH)
IMAGES_DIR ?= dist/images
# A product is a pack, or PACK:VERSION. Its image has this machine's Java and architecture.
PRODUCTS ?= zookeeper hdfs
images:
	$(if $(PRODUCTS),scripts/need.sh java maven busybox-static)
	for arch in $(ARCHES); do GOOS=linux GOARCH=$$arch go build -ldflags='-s -w' -o bin/linux-$$arch/ ./cmd/howdah-operator || exit; done
	go run ./internal/tools/images -out '$(IMAGES_DIR)' -tag '$(TAG)' -products '$(PRODUCTS)' -registry '$(REGISTRY)' $(if $(INSECURE),-insecure) $(ARCHES:%=bin/linux-%/howdah-operator)

# DEMO_FLAGS="--check --dir /some/where" is passed on.
demo:
	go build -o bin/ ./cmd/howdah
	scripts/need.sh java maven
	exec bin/howdah demo $(DEMO_FLAGS)

test:
	scripts/need.sh java maven postgresql python3 jinja2 curl chromium
	go test -timeout 20m ./...

lint: $(GOLANGCI_LINT) lint-python
	scripts/need.sh shellcheck npm
	$(GOLANGCI_LINT) run
	find .ci bench deploy internal packs scripts test -type f \( -name '*.sh' -o -path .ci/run \) -exec shellcheck {} +
	npx --yes --package $(TYPESCRIPT) tsc --project internal/console/jsconfig.json
	npx --yes $(BIOME) lint --error-on-warnings internal/console/static/*.js

lint-python: $(PYTHON_TOOLS)/mypy
	$(PYTHON_TOOLS)/ruff check internal/pyscript
	$(PYTHON_TOOLS)/ruff format --check internal/pyscript
	$(PYTHON_TOOLS)/mypy --strict --implicit-reexport --cache-dir bin/tools/mypy-cache internal/pyscript/library/resource_management

# Jinja2 is there for its types.
$(PYTHON_TOOLS)/mypy:
	scripts/need.sh python3-venv
	/usr/bin/python3 -m venv $(dir $(PYTHON_TOOLS))
	$(PYTHON_TOOLS)/pip install --quiet ruff==$(RUFF_VERSION) mypy==$(MYPY_VERSION) jinja2==3.1.6

$(GOLANGCI_LINT):
	GOBIN=$(abspath bin/tools) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/tools/golangci-lint $@

# All but e2e-console and e2e-upgrade need root, for namespaces and service users. E2E_FLAGS="-test.run NAME" is passed on.
e2e: e2e-hosts e2e-console e2e-kube e2e-packages e2e-upgrade

e2e-hosts: build
	scripts/need.sh jdk maven iproute2 curl
	go test -tags e2e -c -o bin/e2e.test ./test/e2e
	test/e2e/run.sh $(E2E_FLAGS)

# SHOTS=DIR saves a screenshot of every page.
e2e-console: build
	scripts/need.sh java maven chromium
	go test -tags e2e -count 1 -timeout 30m ./test/console $(if $(SHOTS),-shots '$(abspath $(SHOTS))')

# CLUSTER=FILE runs these in that kubeconfig's cluster, and not in a lab.
e2e-kube:
	go test -tags e2e -c -o bin/kube.test ./test/kube/cluster
ifdef CLUSTER
	$(if $(REGISTRY),$(MAKE) images)
	bin/kube.test -test.v -test.timeout 90m -cluster '$(CLUSTER)' $(if $(REGISTRY),-set 'image.registry=$(REGISTRY)' -set 'image.tag=$(TAG)') $(E2E_FLAGS)
else
	$(MAKE) images IMAGES_DIR=bin/kube/images TAG=$(CHART_VERSION) REGISTRY=
	go build -o bin/ ./cmd/howdah
	test/kube/run.sh $(E2E_FLAGS)
endif

# It installs one release and upgrades it to another, so it builds two.
e2e-packages:
	scripts/need.sh java maven mmdebstrap systemd-container qemu-user
	rm -rf bin/packages
	$(MAKE) dist DIST_DIR=bin/packages/old VERSION=1.0.0-rc.1 DIST_ARCHES=$(shell go env GOHOSTARCH)
	$(MAKE) dist DIST_DIR=bin/packages/new VERSION=1.0.0
	$(MAKE) dist DIST_DIR=bin/packages/again VERSION=1.0.0 DIST_ARCHES=$(shell go env GOHOSTARCH)
	go test -tags e2e -c -o bin/packages.test ./test/packages
	test/packages/run.sh $(E2E_FLAGS)

# FROM=COMMIT upgrades from that, and not from the last release.
e2e-upgrade:
	scripts/need.sh git
	go test -tags e2e -v -count 1 -run TestAnEarlier ./test/upgrade -from '$(FROM)'

# SOAK_FLAGS="-faults 1000 -seed 7 -sites 4" is passed on.
soak:
	scripts/need.sh postgresql python3 jinja2
	go test -v -count 1 -timeout 0 -run TestSoak ./test/soak -faults 1000 -seed 0 -sites 4 $(SOAK_FLAGS)

# BENCH_FLAGS="-rounds 5 store" is passed on. bench/main.go lists the suites.
bench: build
	$(if $(filter store config racks listeners console scale failover,$(BENCH_FLAGS)),,scripts/need.sh java maven curl)
	$(if $(filter store deploy racks listeners console scale failover,$(BENCH_FLAGS)),,scripts/need.sh ansible-core)
	$(if $(filter store deploy config listeners console scale failover,$(BENCH_FLAGS)),,scripts/need.sh python3)
	$(if $(filter store deploy config racks listeners console scale,$(BENCH_FLAGS)),,scripts/need.sh postgresql)
	go build -o bin/bench ./bench
	bin/bench $(BENCH_FLAGS)

# Run it after changing the Java classes, a shared file of the packs, a YAML format or api/.
generate:
	scripts/need.sh jdk maven
	scripts/build-java-classes.sh
	go run ./internal/tools/generate

clean:
	rm -rf bin dist
