package operator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/zookeeper"
)

func podCommand() *cobra.Command {
	pod := &runner.Runner{Pod: os.Getenv("POD_NAME"), PlansDir: product.PlansDir, SecretsDir: product.SecretsDir, OwnDir: product.OwnDir, Capabilities: maps.Clone(zookeeper.Capabilities)}
	maps.Copy(pod.Capabilities, hadoop.Capabilities)
	verb := func(name, help string, do func(context.Context) error) *cobra.Command {
		return &cobra.Command{Use: name, Short: help, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
			if pod.Pod == "" {
				return errors.New("POD_NAME is not set; this runs only in the pods of a product")
			}
			logAt(slog.LevelInfo)
			if err := do(command.Context()); err != nil {
				return failure{err}
			}
			return nil
		}}
	}
	run := verb("run", "Run the product, as a container's first process", func(ctx context.Context) error {
		port := runner.Port
		if pod.Sidecar != "" {
			port = runner.SidecarPort
		}
		return pod.Run(ctx, func() (net.Listener, error) { return net.Listen("tcp", fmt.Sprint(":", port)) })
	})
	run.Flags().StringVar(&pod.Sidecar, "sidecar", "", "run this `component`, which goes beside the pod's role")
	command := &cobra.Command{Use: "pod", Short: "Work inside the pod of a product"}
	command.AddCommand(verb("check", "Run the product's own test of itself", pod.Check), run)
	return command
}
