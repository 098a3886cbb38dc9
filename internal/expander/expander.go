// Package expander asks a Cluster Autoscaler gRPC expander which groups to grow. The answer reaches the planner as
// input, so a slow or broken server delays no more than one launch.
package expander

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

const (
	method  = "/grpcplugin.Expander/BestOptions"
	timeout = 5 * time.Second
)

// Client is a connection to one expander. It is safe for concurrent use.
type Client struct {
	address    string
	connection *grpc.ClientConn
}

// New prepares a TLS connection that trusts only the certificates in a PEM file. It does not wait for the server.
func New(address, certificateFile string) (*Client, error) {
	pem, err := os.ReadFile(certificateFile)
	if err != nil {
		return nil, fmt.Errorf("--grpc-expander-cert: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--grpc-expander-cert: %s holds no PEM certificate; give the expander's certificate, or its authority's", certificateFile)
	}
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots})))
	if err != nil {
		return nil, fmt.Errorf("--grpc-expander-url %q: %w; give host:port", address, err)
	}
	return &Client{address, connection}, nil
}

// Close ends the connection.
func (c *Client) Close() error { return c.connection.Close() }

// Prepare works out the question from a snapshot, and returns the call that asks it. The call does not touch the
// snapshot. It gives nil if there was nothing to ask, and an empty list if the expander wants no group grown.
func (c *Client) Prepare(snapshot *model.Snapshot, settings *model.Settings) func(context.Context) ([]model.GroupName, error) {
	options := plan.Options(snapshot, settings)
	return func(ctx context.Context) ([]model.GroupName, error) {
		if len(options) == 0 {
			return nil, nil
		}
		chosen, err := c.ask(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("gRPC expander at %s: %w", c.address, err)
		}
		return chosen, nil
	}
}

func (c *Client) ask(ctx context.Context, options []grow.Option) ([]model.GroupName, error) {
	request, err := encodeRequest(options)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var reply []byte
	if err := c.connection.Invoke(ctx, method, &request, &reply, grpc.ForceCodec(rawCodec{})); err != nil {
		return nil, err
	}
	chosen, err := decodeReply(reply)
	if err != nil {
		return nil, fmt.Errorf("its reply is not a BestOptionsResponse: %w", err)
	}
	offered := func(name model.GroupName) bool {
		return slices.ContainsFunc(options, func(o grow.Option) bool { return o.Offering.Group == name })
	}
	if len(chosen) > 0 && !slices.ContainsFunc(chosen, offered) {
		return nil, errors.New("it chose only groups that were not among the options")
	}
	return chosen, nil
}
