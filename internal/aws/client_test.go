package aws_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// serve puts a model of 30 groups on loopback, and leaves the SDK no other setting than keys and that endpoint.
func serve(t *testing.T) (url string, settings *model.Settings) {
	t.Helper()
	config := cloud.Config{Region: "eu-west-1"}
	for i := range 30 {
		config.Groups = append(config.Groups, cloud.GroupSpec{Name: fmt.Sprint("g", i), Max: 3, Size: 1})
	}
	account, err := cloud.New(config)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(account)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_ENDPOINT_URL": server.URL,
	} {
		t.Setenv(name, value)
	}
	return server.URL, &model.Settings{Discovery: model.Discovery{Tags: map[string]string{"k8s.io/cluster-autoscaler/enabled": ""}}}
}

func countGroups(t *testing.T, o aws.Options) int {
	t.Helper()
	client, err := aws.New(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	inv, err := client.Discover(t.Context(), aws.Hints{})
	if err != nil {
		t.Fatal(err)
	}
	described := 0
	for _, g := range inv.Groups {
		described += len(g.Choices)
	}
	return described
}

func TestMaxAttemptsBoundsARead(t *testing.T) {
	_, settings := serve(t)
	var listings atomic.Int32
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("Action") == "DescribeAutoScalingGroups" {
			listings.Add(1)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer failing.Close()
	t.Setenv("AWS_ENDPOINT_URL", failing.URL)
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	client, err := aws.New(t.Context(), aws.Options{Settings: settings, Region: "eu-west-1"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.Refresh(t.Context(), []model.GroupName{"g0"}, time.Time{}); err == nil || listings.Load() != 2 {
		t.Errorf("%d attempts, ending in %v", listings.Load(), err)
	}
}

func TestRegionComesFromTheNodesUnlessSet(t *testing.T) {
	_, settings := serve(t)
	if n := countGroups(t, aws.Options{Settings: settings, Region: "eu-west-1"}); n != 30 {
		t.Errorf("%d groups in the nodes' region", n)
	}
	t.Setenv("AWS_REGION", "eu-west-1")
	if n := countGroups(t, aws.Options{Settings: settings, Region: "us-west-2"}); n != 30 {
		t.Errorf("%d groups in AWS_REGION", n)
	}
}

func TestCloudConfigOverridesTheEndpoint(t *testing.T) {
	url, settings := serve(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	t.Setenv("AWS_ENDPOINT_URL", closed.URL)
	text := ""
	for _, service := range []string{"autoscaling", "ec2"} {
		text += fmt.Sprintf("[ServiceOverride %q]\nService=%[1]s\nRegion=eu-west-1\nSigningRegion=eu-west-1\nURL=%s\n", service, url)
	}
	settings.Discovery.CloudConfig = filepath.Join(t.TempDir(), "cloud.conf")
	if err := os.WriteFile(settings.Discovery.CloudConfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if n := countGroups(t, aws.Options{Settings: settings, Region: "eu-west-1"}); n != 30 {
		t.Errorf("%d groups", n)
	}
}

func TestMissingSettingsAreNamed(t *testing.T) {
	_, settings := serve(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	for region, want := range map[string]string{"": "set AWS_REGION", "eu-west-1": "no usable AWS credentials"} {
		if _, err := aws.New(t.Context(), aws.Options{Settings: settings, Region: region}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
