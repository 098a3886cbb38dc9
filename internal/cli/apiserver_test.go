package cli_test

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/davit-autoscaler/davit/internal/kube/kubetest"
)

// apiServer is `apiserver FILE...`: it starts an API server that holds those objects, and points KUBECONFIG at it.
// After `!` it stops the server again.
func apiServer(ts *testscript.TestScript, stopped bool, args []string) {
	server := kubetest.NewServer()
	ts.Defer(server.Close)
	for _, file := range args {
		text, err := os.ReadFile(ts.MkAbs(file))
		ts.Check(err)
		object, kind, err := scheme.Codecs.UniversalDeserializer().Decode(text, nil, nil)
		ts.Check(err)
		server.Put(strings.ToLower(kind.Kind)+"s", object.(kubetest.Object))
	}
	ts.Setenv("APISERVER", server.URL)
	ts.Setenv("KUBECONFIG", ts.MkAbs("kubeconfig"))
	ts.Check(clientcmd.WriteToFile(api.Config{
		Clusters: map[string]*api.Cluster{"test": {Server: server.URL}},
		Contexts: map[string]*api.Context{"test": {Cluster: "test"}}, CurrentContext: "test",
	}, ts.MkAbs("kubeconfig")))
	if stopped {
		server.Close()
	}
}
