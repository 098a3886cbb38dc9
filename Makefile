# One static build serves the tests, the benchmarks and the image, and they share Go's build cache.
export CGO_ENABLED := 0

BIN := $(CURDIR)/.cache/bin
KUBE_PROGRAMS := kube-apiserver kube-scheduler kube-controller-manager

# DAVIT_KUBE_BIN names a folder that already has etcd and the three programs above.
ifdef DAVIT_KUBE_BIN
override DAVIT_KUBE_BIN := $(abspath $(DAVIT_KUBE_BIN))
export DAVIT_KUBE_BIN
else
CONTROL_PLANE := $(addprefix $(BIN)/,etcd $(KUBE_PROGRAMS))
endif

.PHONY: build test unit e2e bench bench-planner soak moto browser control-plane

## build: the binary, as .cache/bin/davit
build:
	go build -o $(BIN)/davit ./cmd/davit

## test: every test of every module
test: unit e2e

## unit: the tests that need no control plane
unit:
	go test ./...
	cd test && go test $$(go list ./... | grep -v /e2e$$)
	cd release && go test ./...

## e2e: the built binary against a real control plane; ARGS go to `go test`
e2e: control-plane
	@command -v helm >/dev/null || echo "WARNING: helm is not on PATH, so two tests of the chart's options will be skipped"
	cd test && go test -count=1 -timeout=30m ./e2e $(ARGS)

## bench: every benchmark; CA=path also runs Cluster Autoscaler, and ARGS go to test/bench
bench: control-plane
	cd test && go run ./bench -out $(CURDIR)/.cache/bench $(if $(CA),-ca $(abspath $(CA))) $(ARGS)
	$(MAKE) bench-planner

## bench-planner: the benchmarks that run in process
bench-planner:
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 30m ./internal/...

## soak: 20 minutes of churn, during which memory and goroutines must stay flat
soak: control-plane
	cd test && go run ./bench -out $(CURDIR)/.cache/soak -workloads soak $(ARGS)

## moto: the AWS edge against moto, someone else's model of AWS; needs micromamba
moto: .cache/moto/bin/moto_server
	MOTO_SERVER=$(abspath $<) go test -count=1 -tags moto ./internal/aws/moto/

.cache/moto/bin/moto_server:
	micromamba create -y -p $(CURDIR)/.cache/moto -c conda-forge moto

## browser: the status page in headless Chromium; needs chromedriver on PATH, or CHROMEDRIVER
browser:
	go test -count=1 -tags browser ./internal/page $(ARGS)

## control-plane: etcd and Kubernetes, built once; delete .cache/bin after a change of their versions
control-plane: $(CONTROL_PLANE)

$(BIN)/etcd:
	cd test && go build -o $@ go.etcd.io/etcd/server/v3

$(addprefix $(BIN)/,$(KUBE_PROGRAMS)):
	cd test && go build -o $@ k8s.io/kubernetes/cmd/$(@F)

include release.mk
