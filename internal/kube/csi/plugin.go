package csi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"
)

// longestSocketPath is the kernel's limit.
const longestSocketPath = 107

// KubeletDir is a kubelet's root directory, under the path that the kubelet itself uses.
type KubeletDir string

// DefaultKubeletDir is that of most distributions.
const DefaultKubeletDir KubeletDir = "/var/lib/kubelet"

func (d KubeletDir) pluginDir() string { return filepath.Join(string(d), "plugins", DriverName) }

// Socket is where the node service listens.
func (d KubeletDir) Socket() string { return filepath.Join(d.pluginDir(), "csi.sock") }

// RegistrationSocket is where the kubelet finds the plugin. Its name keeps it shorter than Socket.
func (d KubeletDir) RegistrationSocket() string {
	return filepath.Join(string(d), "plugins_registry", "listeners-reg.sock")
}

// StateDir holds the records of the published volumes.
func (d KubeletDir) StateDir() string { return filepath.Join(d.pluginDir(), "volumes") }

// Check refuses a directory that cannot be a kubelet's.
func (d KubeletDir) Check() error {
	if !filepath.IsAbs(string(d)) {
		return fmt.Errorf("the kubelet directory %q is not an absolute path", d)
	}
	if over := len(d.Socket()) - longestSocketPath; over > 0 {
		return fmt.Errorf("the kubelet directory %s is %d bytes too long for the socket %s", d, over, d.Socket())
	}
	if _, err := os.Stat(filepath.Dir(d.RegistrationSocket())); err != nil {
		return fmt.Errorf("%s is not the kubelet's directory: %w", d, err)
	}
	return nil
}

// Plugin serves a node service to the kubelet.
type Plugin struct {
	registration.UnimplementedRegistrationServer
	dir        KubeletDir
	node       Node
	registered atomic.Bool
	ended      chan error
}

// NewPlugin returns a plugin that has yet to be started.
func NewPlugin(dir KubeletDir, node Node) *Plugin {
	return &Plugin{dir: dir, node: node, ended: make(chan error, 1)}
}

// Serve runs until ctx ends, or the kubelet refuses the plugin. A kubelet that restarts
// finds the registration socket again by itself.
func (p *Plugin) Serve(ctx context.Context) error {
	driver, registrar := grpc.NewServer(), grpc.NewServer()
	spec.RegisterIdentityServer(driver, Identity{})
	spec.RegisterNodeServer(driver, p.node)
	registration.RegisterRegistrationServer(registrar, p)
	defer driver.Stop()
	defer registrar.Stop()

	// The kubelet calls the driver as soon as it sees the second socket.
	if err := p.listen(driver, p.dir.Socket()); err != nil {
		return err
	}
	if err := p.listen(registrar, p.dir.RegistrationSocket()); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-p.ended:
		return err
	}
}

func (p *Plugin) listen(server *grpc.Server, path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	socket, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	go func() { p.end(server.Serve(socket)) }()
	return nil
}

func (p *Plugin) end(cause error) {
	select {
	case p.ended <- cause:
	default:
	}
}

// Alive fails once a socket has been removed, which only a restart mends.
func (p *Plugin) Alive() error {
	_, driver := os.Stat(p.dir.Socket())
	_, registrar := os.Stat(p.dir.RegistrationSocket())
	return errors.Join(driver, registrar)
}

// Registered fails until the kubelet has accepted the plugin.
func (p *Plugin) Registered() error {
	if !p.registered.Load() {
		return fmt.Errorf("no kubelet has registered the plugin; see that it uses %s", p.dir)
	}
	return nil
}

// GetInfo implements registration.RegistrationServer.
func (p *Plugin) GetInfo(context.Context, *registration.InfoRequest) (*registration.PluginInfo, error) {
	return &registration.PluginInfo{Type: registration.CSIPlugin, Name: DriverName, Endpoint: p.dir.Socket(), SupportedVersions: []string{"1.0.0"}}, nil
}

// NotifyRegistrationStatus implements registration.RegistrationServer.
func (p *Plugin) NotifyRegistrationStatus(_ context.Context, status *registration.RegistrationStatus) (*registration.RegistrationStatusResponse, error) {
	p.registered.Store(status.PluginRegistered)
	if status.PluginRegistered {
		slog.Info("registered with the kubelet")
	} else {
		p.end(fmt.Errorf("the kubelet refused the plugin: %s", status.Error))
	}
	return &registration.RegistrationStatusResponse{}, nil
}
