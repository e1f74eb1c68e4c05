//go:build e2e

// Package cluster installs the chart in a real Kubernetes, and tests it there. It runs
// from the repository's root, on a machine that reaches the nodes but is no pod.
package cluster

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"howdah.dev/howdah/test/kube/space"
)

const (
	release = "howdah-test"
	home    = "howdah-test-system"
)

var (
	// Never KUBECONFIG by itself, which may name a cluster that matters.
	kubeconfig = flag.String("cluster", "", "the kubeconfig of a cluster of two or more nodes, without Howdah")
	busybox    = flag.String("busybox", "busybox:1.37", "the image of the tests' pods")
	labDir     = flag.String("lab", "", "the directory of the lab, if that is the cluster")
	settings   []string

	cluster client.Client
	nodes   []corev1.Node // those that take pods
)

func TestMain(m *testing.M) {
	flag.Func("set", "a `value` for the chart, as Helm takes it", func(value string) error {
		settings = append(settings, "--set", value)
		return nil
	})
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	if err := connect(); err != nil {
		log.Fatal(err)
	}
	install := append([]string{"install", release, "deploy/helm/howdah", "--namespace", home, "--create-namespace", "--wait", "--timeout=4m"}, settings...)
	if _, err := run("helm", install...); err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	if status == 0 {
		if _, err := run("helm", "uninstall", release, "--namespace", home, "--wait"); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(status)
}

func connect() error {
	if *kubeconfig == "" {
		return fmt.Errorf("no cluster is given; run `make e2e-kube`")
	}
	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	if cluster, err = space.Connect(config); err != nil {
		return err
	}
	var all corev1.NodeList
	if err := cluster.List(context.Background(), &all); err != nil {
		return err
	}
	for _, node := range all.Items {
		if len(node.Spec.Taints) == 0 {
			nodes = append(nodes, node)
		}
	}
	if len(nodes) < 2 {
		return fmt.Errorf("the tests need two nodes without taints, and there are %d", len(nodes))
	}
	return nil
}

// run runs a program that talks to the cluster.
func run(program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+*kubeconfig)
	output, err := command.CombinedOutput()
	if err != nil {
		return string(output), fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return string(output), nil
}
