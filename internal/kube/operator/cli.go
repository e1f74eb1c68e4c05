// Package operator is the command line of howdah-operator, and the wiring of its parts.
package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"howdah.dev/howdah/internal/kube/csi"
	"howdah.dev/howdah/internal/version"
)

const (
	exitFailed   = 1
	exitBadInput = 2
)

// failure is an error of the work itself. Any other is one of usage.
type failure struct{ error }

// Main runs the program, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root := &cobra.Command{
		Use: "howdah-operator", Short: "Howdah on Kubernetes", Version: version.String(),
		SilenceErrors: true, SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(controllerCommand(), nodeCommand(), podCommand())
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "howdah-operator:", err)
	if errors.As(err, &failure{}) {
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "More: %s --help\n", command.CommandPath())
	return exitBadInput
}

func controllerCommand() *cobra.Command {
	var options ControllerOptions
	command := &cobra.Command{Use: "controller", Short: "Run the controllers and the provisioner of listener volumes"}
	flags := command.Flags()
	flags.StringVar(&options.ClusterDomain, "cluster-domain", cmp.Or(os.Getenv("KUBERNETES_CLUSTER_DOMAIN"), "cluster.local"),
		"the cluster's DNS domain; KUBERNETES_CLUSTER_DOMAIN sets the default")
	flags.BoolVar(&options.ListenersOnly, "listeners-only", false, "run no products, and do without the rights that those need")
	flags.StringVar(&options.ImageRegistry, "image-registry", "localhost", "where the products' images are")
	flags.StringVar(&options.ImageTag, "image-tag", "0.1.0", "the tag that they were made with")
	flags.StringVar((*string)(&options.ImagePullPolicy), "image-pull-policy", "IfNotPresent", "when nodes pull them")
	flags.StringVar(&options.LeaseNamespace, "leader-election-namespace", "", "elect one leader among several controllers, by a Lease in this namespace")
	return withRun(command, &options.Endpoints, options.check, func(ctx context.Context, cluster *rest.Config) error {
		return RunController(ctx, cluster, options)
	})
}

func nodeCommand() *cobra.Command {
	var options NodeOptions
	command := &cobra.Command{Use: "node", Short: "Run the CSI plugin that writes listener volumes on one node"}
	flags := command.Flags()
	flags.StringVar(&options.NodeName, "node-name", os.Getenv("NODE_NAME"), "this node's name; NODE_NAME sets the default")
	flags.StringVar((*string)(&options.KubeletDir), "kubelet-dir", string(csi.DefaultKubeletDir), "the kubelet's root directory")
	return withRun(command, &options.Endpoints, options.check, func(ctx context.Context, cluster *rest.Config) error {
		return RunNode(ctx, cluster, options)
	})
}

// withRun gives a command what both have: their common flags, logs and the way to the cluster.
func withRun(command *cobra.Command, endpoints *Endpoints, check func() error, run func(context.Context, *rest.Config) error) *cobra.Command {
	level, kubeconfig := slog.LevelInfo, clientcmd.NewDefaultClientConfigLoadingRules()
	flags := command.Flags()
	flags.StringVar(&kubeconfig.ExplicitPath, "kubeconfig", "", "how to reach the cluster; the default is KUBECONFIG, ~/.kube/config or the pod's own account")
	flags.StringVar(&endpoints.Metrics, "metrics-listen", "", "serve /metrics at this `address`")
	flags.StringVar(&endpoints.Probes, "probes-listen", "", "serve /healthz and /readyz at this `address`")
	flags.TextVar(&level, "log-level", level, "the `level` to log from: debug, info, warn or error")
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := check(); err != nil {
			return err
		}
		cluster, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(kubeconfig, nil).ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return errors.New("no cluster is named; set KUBECONFIG, or pass --kubeconfig")
		} else if err != nil {
			return fmt.Errorf("cannot read the kubeconfig: %w", err)
		}
		logAt(level)
		if err := run(command.Context(), cluster); err != nil {
			return failure{err}
		}
		return nil
	}
	return command
}

// logAt sends the logs of every library the same way as our own.
func logAt(level slog.Level) {
	handler := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})
	slog.SetDefault(slog.New(handler))
	ctrllog.SetLogger(logr.FromSlogHandler(handler))
	klog.SetSlogLogger(slog.Default())
}
