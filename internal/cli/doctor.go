package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/davit-autoscaler/davit/internal/doctor"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

func init() { register(newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor [flags of davit run]", Short: "Check groups, hazards and rights; change nothing", GroupID: groupInspect,
		Long: "Check whose groups are whose, their hazards, and the IAM and RBAC grants. Doctor changes nothing.\n\n" +
			"It takes the flags of `davit run`. Without them it uses those of the installed davit or Cluster Autoscaler.\n" +
			"It exits with 1 if it finds a fault.",
		Example: "  davit doctor\n  davit doctor --node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/prod -o json",
		Args:    ownArgs(cobra.NoArgs),
	}
	sources, output := addSourceFlags(command), addOutputFlag(command)
	account := command.Flags().String("service-account", "", "NAMESPACE/NAME whose RBAC to check; by default the installed controller's, or else your own")
	controllerFlags := sources.acceptControllerFlags()
	command.RunE = func(command *cobra.Command, args []string) error {
		if namespace, name, _ := strings.Cut(*account, "/"); *account != "" && (namespace == "" || name == "") {
			return usageError("--service-account is NAMESPACE/NAME, not %q", *account)
		}
		ctx := command.Context()
		l, err := sources.load(ctx, controllerFlags(args)...)
		if err != nil {
			return err
		}
		var probe doctor.Probe
		if l.Cloud != nil {
			probe = l.probeAWS(ctx)
			if err := sources.probeRBAC(ctx, l, *account, &probe); err != nil {
				return err
			}
		}
		report := doctor.Examine(l.assemble(), &l.Options.Settings, probe)
		if err := output.write(command.OutOrStdout(), report); err != nil || report.Count(model.Fault) == 0 {
			return err
		}
		return exitError{code: exitFailure}
	}
	return command
}

// passedOn is a flag of the controller that a command takes only to hand it on.
type passedOn struct {
	*pflag.Flag
	line *[]string
}

func (p passedOn) String() string { return p.DefValue }
func (p passedOn) Type() string   { return p.Value.Type() }
func (p passedOn) Set(value string) error {
	*p.line = append(*p.line, "--"+p.Name+"="+value)
	return nil
}

// acceptControllerFlags lets a command take the controller's flags among its own, as well as after "--". Call it after
// adding the command's own flags. The result gives the controller's flags once the line has been parsed.
func (s *sourceFlags) acceptControllerFlags() func(args []string) []string {
	var line []string
	own, controllers := s.command.Flags(), flags.Set()
	own.SetNormalizeFunc(controllers.GetNormalizeFunc())
	own.Lookup("namespace").Usage = "namespace of the controller's state and Lease, as in davit run"
	controllers.VisitAll(func(f *pflag.Flag) {
		if own.Lookup(f.Name) == nil {
			passed := own.VarPF(passedOn{f, &line}, f.Name, f.Shorthand, f.Usage)
			passed.NoOptDefVal, passed.Hidden = f.NoOptDefVal, true
		}
	})
	return func(args []string) []string {
		if s.namespace != "" {
			s.controllerNamespace = cmp.Or(s.controllerNamespace, s.namespace)
			if len(line) > 0 {
				line = append(line, "--namespace="+s.namespace)
			}
		}
		_, afterDash := positional(s.command, args)
		return append(line, afterDash...)
	}
}

func (l *loaded) probeAWS(ctx context.Context) doctor.Probe {
	l.Cloud.TryReads(ctx, l.Sources.Inventory)
	probe := doctor.Probe{Denials: l.Cloud.Denials(), Answered: map[string]bool{}}
	l.answered.Range(func(operation, _ any) bool {
		probe.Answered[operation.(string)] = true
		return true
	})
	if identity, err := l.Cloud.Identity(ctx); err == nil {
		probe.AWS = identity.ARN
	} else {
		probe.AWS = fmt.Sprintf("unknown (%v)", err)
	}
	return probe
}

// probeRBAC reviews the rights of the controller's service account if it can, and otherwise the caller's own.
func (s *sourceFlags) probeRBAC(ctx context.Context, l *loaded, account string, probe *doctor.Probe) error {
	config, err := s.restConfig()
	if err != nil {
		return err
	}
	// A review is a POST, which the client of the other commands refuses to send.
	client, err := dial(ctx, config, kube.ClientOptions{})
	if err != nil {
		return err
	}
	reviews := client.Typed.AuthorizationV1()
	probe.Rights = doctor.Rights(l.Options, client.Sources(&l.Options.Settings))
	if namespace, name, ok := strings.Cut(cmp.Or(account, serviceAccountIn(ctx, client.Typed, l.Options.Namespace)), "/"); ok {
		probe.Kubernetes = "service account " + namespace + "/" + name
		err := doctor.ServiceAccount(reviews, namespace, name).Review(ctx, probe.Rights)
		if err == nil {
			return nil
		} else if account != "" {
			return fmt.Errorf("cannot review the rights of %s: %w; that takes create on subjectaccessreviews", probe.Kubernetes, err)
		}
	}
	probe.Kubernetes = "the user of this kubeconfig"
	if who, err := client.Typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{}); err == nil {
		probe.Kubernetes = who.Status.UserInfo.Username
	}
	_ = doctor.Self(reviews).Review(ctx, probe.Rights) // the rights that it did not reach show as not checked
	return nil
}

// serviceAccountIn is NAMESPACE/NAME of the service account of an autoscaler's Deployment; empty if none is found.
func serviceAccountIn(ctx context.Context, client kubernetes.Interface, namespace string) string {
	list, err := client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return ""
	}
	for i := range list.Items {
		if found, _ := autoscalerIn(&list.Items[i]); found != nil {
			return namespace + "/" + cmp.Or(list.Items[i].Spec.Template.Spec.ServiceAccountName, "default")
		}
	}
	return ""
}
