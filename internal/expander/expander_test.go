package expander

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/workload"
)

// serve starts an expander on loopback, and returns a client that trusts it.
func serve(t *testing.T, answer func(request []byte) ([]byte, error)) *Client {
	t.Helper()
	source := httptest.NewTLSServer(nil) // only for its certificate
	source.Close()
	file := filepath.Join(t.TempDir(), "expander.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: source.TLS.Certificates})), grpc.ForceServerCodec(rawCodec{}),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
			if name, _ := grpc.MethodFromServerStream(stream); name != "/grpcplugin.Expander/BestOptions" {
				return errors.New("no such method")
			}
			var request []byte
			if err := stream.RecvMsg(&request); err != nil {
				return err
			}
			reply, err := answer(request)
			if err != nil {
				return err
			}
			return stream.SendMsg(&reply)
		}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	client, err := New(listener.Addr().String(), file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func pending(pods int) (*model.Snapshot, *model.Settings) {
	w := &workload.Workload{Pending: []workload.Service{workload.NewService("web", pods, 1500, 1024)}}
	for _, vcpus := range []int64{2, 16} {
		machine := workload.Standard("m5", vcpus)
		w.Groups = append(w.Groups, workload.Group{Name: model.GroupName(machine.Type), Machine: machine, Zones: workload.Zones, Max: 10})
	}
	settings := model.DefaultSettings()
	settings.ScaleUp.Expanders = []string{"grpc"}
	return w.Snapshot(), &settings
}

func field(t *testing.T, message []byte, number protowire.Number) [][]byte {
	t.Helper()
	values, err := valuesOf(message, number)
	if err != nil || len(values) == 0 {
		t.Fatalf("field %d has %d values: %v", number, len(values), err)
	}
	return values
}

func TestTheExpandersChoiceBeatsThePrice(t *testing.T) {
	requests := make(chan []byte, 1)
	client := serve(t, func(request []byte) ([]byte, error) {
		requests <- request
		options, err := valuesOf(request, 1)
		return appendField(nil, options[0], 1), err
	})
	snapshot, settings := pending(3)
	var err error
	if snapshot.Ranking, err = client.Prepare(snapshot, settings)(t.Context()); err != nil {
		t.Fatal(err)
	}
	if launches := plan.Make(snapshot, settings, plan.GrowOnly).Launches; len(launches) != 1 || launches[0].Group != "m5.4xlarge" {
		t.Errorf("the launches are %+v", launches)
	}
	request := <-requests
	option := field(t, request, 1)[1]
	if want := "\x0a\x08m5.large\x10\x03"; !strings.HasPrefix(string(option), want) {
		t.Errorf("the option begins %q, want %q", option[:len(want)], want)
	}
	for podField, nodeField := range map[protowire.Number]protowire.Number{4: 2, 5: 3} {
		var pod corev1.Pod
		var node corev1.Node
		pods := field(t, option, podField)
		if err := errors.Join(pod.Unmarshal(pods[0]), node.Unmarshal(field(t, field(t, request, nodeField)[1], 2)[0])); err != nil {
			t.Fatal(err)
		}
		if len(pods) != 3 || pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue() != 1500 || node.Status.Capacity.Cpu().Value() != 2 {
			t.Errorf("%d pods like %v, and the node %v", len(pods), &pod, &node)
		}
	}
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		pods    int
		reply   string
		refusal error
		want    []model.GroupName
		fault   string
	}{
		"nothing to ask":  {pods: 0, refusal: errors.New("asked")},
		"no group":        {pods: 1, want: []model.GroupName{}},
		"very many pods":  {pods: 30_000, reply: "\x0a\x0a\x0a\x08m5.large", want: []model.GroupName{"m5.large"}},
		"an error":        {pods: 1, refusal: errors.New("out of order"), fault: "out of order"},
		"a broken reply":  {pods: 1, reply: "\x0a\x7f", fault: "not a BestOptionsResponse"},
		"a foreign group": {pods: 1, reply: "\x0a\x03\x0a\x01x", fault: "not among the options"},
	} {
		client := serve(t, func([]byte) ([]byte, error) { return []byte(c.reply), c.refusal })
		got, err := client.Prepare(pending(c.pods))(t.Context())
		if !reflect.DeepEqual(got, c.want) || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %#v and %v", name, got, err)
		}
	}
}

func TestABadCertificateFileNamesTheFlag(t *testing.T) {
	for _, file := range []string{"missing.pem", "expander.go"} {
		if _, err := New("127.0.0.1:1", file); err == nil || !strings.Contains(err.Error(), "--grpc-expander-cert") {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func FuzzDecodeReply(f *testing.F) {
	f.Add([]byte("\x0a\x05\x0a\x01x\x10\x03"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if groups, err := decodeReply(reply); (groups == nil) != (err != nil) {
			t.Fatalf("got %#v and %v", groups, err)
		}
	})
}
