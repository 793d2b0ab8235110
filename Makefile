# TESTFLAGS passes flags to go test: make test TESTFLAGS=-race
TESTFLAGS ?=

CLUSTER_PACKAGES := ./pkg/cassandra ./pkg/redis ./pkg/kafka ./pkg/testcluster ./pkg/e2e ./pkg/drill

.PHONY: build test test-browser test-clients test-cluster faults lint bench

build:
	CGO_ENABLED=0 go build -trimpath -o ginnel .

# Needs only Go. The end-to-end tests build the binary themselves, which the test cache can't see.
test:
	go test -count=1 $(TESTFLAGS) ./...

# Needs Chromium on PATH.
test-browser:
	go test -count=1 -tags browser -run '^TestConsole' $(TESTFLAGS) ./pkg/e2e

# Needs Node.js 18 or later, and installs Shlink's official client from npm.
test-clients:
	go test -count=1 -tags clients -run '^TestShlinkSDK' $(TESTFLAGS) ./pkg/e2e

# Starts real Cassandra, Redis and Kafka, and stops them afterwards: see docs/local-cluster.md.
test-cluster:
	trap 'scripts/cluster down --name test' EXIT; trap 'exit 1' INT TERM; \
	scripts/cluster up --name test >/dev/null && \
	TEST_CLUSTER=test go test -count=1 -p 1 -timeout 20m -tags cluster -skip '^TestEmbedded' $(TESTFLAGS) $(CLUSTER_PACKAGES)

# The two-region drill needs root, for network namespaces: see docs/guarantees.md.
faults:
	go run ./scripts/drill

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go build ./...
	go vet -tags cluster,browser,clients ./...
	scripts/lint

# Needs nginx and wrk: see docs/performance.md.
bench: build
	scripts/bench
