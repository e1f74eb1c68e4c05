// Package apiserver runs a real kube-apiserver and etcd on loopback, with Howdah's CRDs.
// There is no scheduler, kubelet or garbage collector behind it.
package apiserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Start takes the repository's root. It installs the two programs unless KUBEBUILDER_ASSETS names them.
func Start(root string) (*envtest.Environment, error) {
	log.SetLogger(logr.Discard())
	server := &envtest.Environment{
		CRDDirectoryPaths:        []string{filepath.Join(root, "deploy/helm/howdah/crds")},
		ErrorIfCRDPathMissing:    true,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: 3 * time.Minute},
	}
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		install := exec.Command(filepath.Join(root, "scripts/kube-tools.sh"), "envtest")
		install.Stderr = os.Stderr
		dir, err := install.Output()
		if err != nil {
			return nil, fmt.Errorf("cannot install kube-apiserver and etcd: %w", err)
		}
		server.BinaryAssetsDirectory = strings.TrimSpace(string(dir))
	}
	// The address is only written down, but without one the server looks for a default route.
	server.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "192.0.2.1").
		Set("service-cluster-ip-range", "10.96.0.0/16,fd00:96::/112")
	if _, err := server.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the API server: %w", err), server.Stop())
	}
	return server, nil
}
