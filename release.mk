# What is shipped: archives, the image, and the chart with its plain manifests.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64
DIST ?= $(CURDIR)/dist
HELM ?= helm

RELEASE_BIN := $(CURDIR)/.cache/release
builds = $(foreach platform,$(1),$(platform)=$(RELEASE_BIN)/$(platform)/davit)
# The plain manifests are the chart with the values that a user has to fill in spelt in capitals.
RENDER := $(HELM) template davit deploy/chart --namespace kube-system --values deploy/manifest-values.yaml

.PHONY: dist image push manifests chart-check release-binaries

release-binaries:
	set -e; for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} CGO_ENABLED=0 go build -trimpath -o $(RELEASE_BIN)/$$platform/davit \
			-ldflags '-s -w -X github.com/davit-autoscaler/davit/internal/cli.release=$(VERSION)' ./cmd/davit; \
	done

## dist: an archive for each of PLATFORMS, and their checksums, in dist/
dist: release-binaries
	cd release && go run . archives $(abspath $(DIST)) $(VERSION) $(call builds,$(PLATFORMS))

## image: the container image, as an OCI layout in dist/image; needs no Docker daemon
image: release-binaries
	cd release && go run . image $(abspath $(DIST))/image $(VERSION) $(call builds,$(filter linux/%,$(PLATFORMS)))

## push: build the image and push it to IMAGE=REGISTRY/REPOSITORY:TAG
push:
	$(if $(IMAGE),,$(error name the image: make push IMAGE=REGISTRY/REPOSITORY:TAG))
	$(MAKE) image
	cd release && go run . push $(abspath $(DIST))/image '$(IMAGE)'

## manifests: deploy/davit.yaml, from the chart; needs helm
manifests:
	$(RENDER) > deploy/davit.yaml.new && mv deploy/davit.yaml.new deploy/davit.yaml

## chart-check: lint the chart, and check that deploy/davit.yaml is current; needs helm
chart-check:
	$(HELM) lint --strict deploy/chart --values deploy/manifest-values.yaml
	$(HELM) lint --strict deploy/chart --values test/e2e/testdata/chart-everything.yaml
	$(RENDER) | diff -u deploy/davit.yaml -
