package operator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/zookeeper"
)

func podCommand() *cobra.Command {
	pod := &runner.Runner{Pod: os.Getenv("POD_NAME"), PlansDir: product.PlansDir, SecretsDir: product.SecretsDir, Capabilities: zookeeper.Capabilities}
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
	command := &cobra.Command{Use: "pod", Short: "Work inside the pod of a product"}
	command.AddCommand(
		verb("check", "Run the product's own test of itself", pod.Check),
		verb("run", "Run the product, as the pod's first process", func(ctx context.Context) error {
			socket, err := net.Listen("tcp", fmt.Sprint(":", runner.Port))
			if err != nil {
				return err
			}
			return pod.Run(ctx, socket)
		}))
	return command
}
