package aws

import (
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"gopkg.in/gcfg.v1"
	"gopkg.in/warnings.v0"
)

const maxCloudConfigBytes = 1 << 20

// override is one [ServiceOverride] section of --cloud-config.
type override struct {
	Service, Region, URL, SigningRegion string
	// These are accepted because Cluster Autoscaler accepts them. The SDK knows how to sign for each service.
	SigningMethod, SigningName string
}

type overrideKey struct{ service, region string }

type overrides map[overrideKey]override

func (o overrides) apply(service, region string, endpoint **string, signingRegion *string) {
	if found, ok := o[overrideKey{service, region}]; ok {
		*endpoint, *signingRegion = &found.URL, found.SigningRegion
	}
}

func readCloudConfig(path string) (overrides, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--cloud-config: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxCloudConfigBytes+1))
	if err != nil {
		return nil, fmt.Errorf("--cloud-config: %w", err)
	}
	found, err := parseCloudConfig(string(text))
	if err != nil {
		return nil, fmt.Errorf("--cloud-config %s: %w", path, err)
	}
	return found, nil
}

func parseCloudConfig(text string) (overrides, error) {
	if len(text) > maxCloudConfigBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d bytes", maxCloudConfigBytes)
	}
	var file struct {
		// Global has no effect on an autoscaler, whatever its keys.
		Global          struct{}
		ServiceOverride map[string]*override
	}
	err := gcfg.ReadStringInto(&file, strings.TrimPrefix(text, "\uFEFF"))
	if fatal := gcfg.FatalOnly(err); fatal != nil {
		return nil, fmt.Errorf("not an INI file in UTF-8: %w", fatal)
	}
	// A misspelt section would send calls to the public endpoint.
	for _, unused := range warnings.WarningsOnly(err) {
		if !mentions(unused.Error(), `section "global"`, `section "serviceoverride"`) {
			return nil, fmt.Errorf("%w; the sections are [Global] and [ServiceOverride \"ID\"]", unused)
		}
	}
	found := overrides{}
	for _, id := range slices.Sorted(maps.Keys(file.ServiceOverride)) {
		o := *file.ServiceOverride[id]
		if err := o.tidy(); err != nil {
			return nil, fmt.Errorf("[ServiceOverride %q] %w", id, err)
		}
		key := overrideKey{o.Service, o.Region}
		if _, repeated := found[key]; repeated {
			return nil, fmt.Errorf("[ServiceOverride %q] repeats %s in %s; remove one of the two", id, o.Service, o.Region)
		}
		found[key] = o
	}
	return found, nil
}

func (o *override) tidy() error {
	for _, field := range []struct {
		name  string
		value *string
	}{{"Service", &o.Service}, {"Region", &o.Region}, {"URL", &o.URL}, {"SigningRegion", &o.SigningRegion}} {
		if *field.value = strings.TrimSpace(*field.value); *field.value == "" {
			return fmt.Errorf("has no %s; each override needs Service, Region, URL and SigningRegion", field.name)
		}
	}
	o.Service, o.Region, o.SigningRegion = strings.ToLower(o.Service), strings.ToLower(o.Region), strings.ToLower(o.SigningRegion)
	if u, err := url.Parse(o.URL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("has the URL %q; write it as https://host", o.URL)
	}
	return nil
}
