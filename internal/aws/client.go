// Package aws is davit's edge towards AWS. It turns what AWS says into the model, and carries out writes on groups
// whose ownership has been proven.
package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/time/rate"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Options configure a Client.
type Options struct {
	Settings *model.Settings
	// Region is the nodes' region. It is used if the SDK's own settings name none.
	Region string
	// Clock defaults to the wall clock.
	Clock clock.PassiveClock
	// Config replaces the SDK's own settings. A client that is given one starts no goroutine and never waits for its
	// turn, so that it can run on virtual time.
	Config *sdk.Config
	// Observe, if set, hears of every call: the operation's name, and "success" or the error's code.
	Observe func(action, status string, took time.Duration)
}

// Client reads from and writes to one region of one account. It is safe for concurrent use.
type Client struct {
	settings *model.Settings
	region   string
	clock    clock.PassiveClock
	observe  func(action, status string, took time.Duration)
	// parallel and pace bound the reads of details, of which a first discovery makes several for each group.
	parallel int
	pace     *rate.Limiter

	scaling *autoscaling.Client
	ec2     *ec2.Client
	eks     *eks.Client
	sts     *sts.Client
	sqs     *sqs.Client
	pricing *pricing.Client

	refusals refusals
	known    knowledge

	mu sync.Mutex
	// named holds the bounds from --nodes by group, and resolved the group behind each EKS node group's name.
	named    map[model.GroupName]model.Bounds
	resolved map[string]model.GroupName
	queueURL string
}

const (
	credentialsTimeout = 10 * time.Second
	parallelReads      = 8
	readsPerSecond     = 20
	readBurst          = 200
)

var errNoRegion = errors.New("no AWS region is set, and no node has the label topology.kubernetes.io/region; set AWS_REGION")

// New makes a client. It fails if there is no region or no credentials.
func New(ctx context.Context, o Options) (*Client, error) {
	overrides, err := readCloudConfig(o.Settings.Discovery.CloudConfig)
	if err != nil {
		return nil, err
	}
	cfg, err := loadConfig(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := checkCredentials(ctx, &cfg); err != nil {
		return nil, err
	}
	c := &Client{
		settings: o.Settings, region: cfg.Region, clock: o.Clock, observe: o.Observe,
		parallel: parallelReads, pace: rate.NewLimiter(readsPerSecond, readBurst),
	}
	if o.Config != nil {
		c.parallel, c.pace = 1, nil
	}
	if c.clock == nil {
		c.clock = clock.RealClock{}
	}
	c.connect(cfg, overrides)
	return c, nil
}

// Region is the region that the client calls.
func (c *Client) Region() string { return c.region }

func loadConfig(ctx context.Context, o Options) (sdk.Config, error) {
	if o.Config != nil {
		cfg := o.Config.Copy()
		if cfg.Region = cmp.Or(cfg.Region, o.Region); cfg.Region == "" {
			return cfg, errNoRegion
		}
		return cfg, nil
	}
	// The SDK overlooks AWS_MAX_ATTEMPTS once it is given a retryer. Loading the configuration reports a bad value.
	environment, _ := config.NewEnvConfig()
	attempts := func(o *retry.StandardOptions) { o.MaxAttempts = environment.RetryMaxAttempts }
	options := []func(*config.LoadOptions) error{
		config.WithDefaultRegion(o.Region), config.WithLogger(logging.Nop{}),
		config.WithRetryer(func() sdk.Retryer { return retry.AddWithErrorCodes(retry.NewStandard(attempts), codeRateExceeded) }),
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return cfg, fmt.Errorf("the AWS settings (AWS_* variables, ~/.aws/config) are not valid: %w", err)
	}
	if cfg.Region != "" {
		return cfg, nil
	}
	// Instance metadata comes last, because pods often cannot reach it.
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	if cfg, err = config.LoadDefaultConfig(ctx, append(options, config.WithEC2IMDSRegion())...); err != nil || cfg.Region == "" {
		return cfg, errNoRegion
	}
	return cfg, nil
}

func checkCredentials(ctx context.Context, cfg *sdk.Config) error {
	if cfg.Credentials == nil {
		return &credentialsError{cause: "none are configured"}
	}
	cfg.Credentials = markedCredentials{cfg.Credentials}
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	_, err := cfg.Credentials.Retrieve(ctx)
	return err
}

// markedCredentials keeps a refusal by STS from being taken for a refusal of the call that needed the credentials.
type markedCredentials struct{ sdk.CredentialsProvider }

func (m markedCredentials) Retrieve(ctx context.Context) (sdk.Credentials, error) {
	credentials, err := m.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		_, message := describe(err)
		return credentials, &credentialsError{cause: message}
	}
	return credentials, nil
}

type credentialsError struct{ cause string }

func (e *credentialsError) Error() string {
	return "no usable AWS credentials: give the service account an IAM role (Pod Identity or IRSA), or set AWS_PROFILE, " +
		"or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (" + e.cause + ")"
}

func (c *Client) connect(cfg sdk.Config, overrides overrides) {
	c.scaling = autoscaling.NewFromConfig(cfg, func(o *autoscaling.Options) {
		overrides.apply("autoscaling", c.region, &o.BaseEndpoint, &o.Region)
	})
	c.ec2 = ec2.NewFromConfig(cfg, func(o *ec2.Options) { overrides.apply("ec2", c.region, &o.BaseEndpoint, &o.Region) })
	c.eks = eks.NewFromConfig(cfg, func(o *eks.Options) { overrides.apply("eks", c.region, &o.BaseEndpoint, &o.Region) })
	c.sts = sts.NewFromConfig(cfg, func(o *sts.Options) { overrides.apply("sts", c.region, &o.BaseEndpoint, &o.Region) })
	c.sqs = sqs.NewFromConfig(cfg, func(o *sqs.Options) { overrides.apply("sqs", c.region, &o.BaseEndpoint, &o.Region) })
	c.pricing = pricing.NewFromConfig(cfg, func(o *pricing.Options) {
		o.Region = pricingRegion(c.region)
		overrides.apply("pricing", c.region, &o.BaseEndpoint, &o.Region)
	})
}

// Identity is whose credentials a client uses.
type Identity struct{ Account, ARN string }

// Identity asks STS, which needs no permission.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	out, err := read(ctx, c, actionIdentity, c.sts.GetCallerIdentity, &sts.GetCallerIdentityInput{})
	if err != nil {
		return Identity{}, err
	}
	return Identity{Account: sdk.ToString(out.Account), ARN: sdk.ToString(out.Arn)}, nil
}
