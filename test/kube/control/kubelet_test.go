package control

import (
	"context"
	"net"
	"os"
	"path/filepath"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"howdah.dev/howdah/internal/kube/csi"
	"howdah.dev/howdah/internal/kube/operator"
	"howdah.dev/howdah/test/kube/space"
)

var mountAccess = &spec.VolumeCapability{
	AccessType: &spec.VolumeCapability_Mount{Mount: &spec.VolumeCapability_MountVolume{}},
	AccessMode: &spec.VolumeCapability_AccessMode{Mode: spec.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
}

// kubelet calls a real node plugin, that of the node $NS-a, over its socket.
type kubelet struct {
	*space.Space
	spec.NodeClient
	dir  csi.KubeletDir
	stop func()
}

func newKubelet(s *space.Space) *kubelet {
	root, err := os.MkdirTemp("", "kubelet") // a test's own directory is too long for a socket
	s.Must(err)
	s.Must(os.Mkdir(filepath.Join(root, "plugins_registry"), 0o755))
	node(s, "a", "InternalIP", "10.0.0.1")
	k := &kubelet{Space: s, dir: csi.KubeletDir(root)}
	k.start(server.Config)
	s.T.Cleanup(func() {
		k.stop()
		s.Must(os.RemoveAll(root))
	})
	return k
}

func (k *kubelet) start(cluster *rest.Config) {
	k.stop = background(func(ctx context.Context) error {
		return operator.RunNode(ctx, cluster, operator.NodeOptions{NodeName: k.Name + "-a", KubeletDir: k.dir})
	})
	k.Await("the plugin's sockets", func() error {
		connection, err := net.Dial("unix", k.dir.RegistrationSocket())
		if err != nil {
			return err
		}
		return connection.Close()
	})
	k.NodeClient = spec.NewNodeClient(k.dial(k.dir.Socket()))
}

func (k *kubelet) dial(socket string) *grpc.ClientConn {
	connection, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	k.Must(err)
	k.T.Cleanup(func() { _ = connection.Close() })
	return connection
}

// mount creates a pod with a listener volume, and returns the request that publishes it.
func (k *kubelet) mount(name, class string) *spec.NodePublishVolumeRequest {
	volume := bound(k.Space, name, "class: "+class)
	created := pod{name: name, volumes: claimed("l", name)}.create(k.Space)
	parent := filepath.Join(string(k.dir), "pods", string(created.UID))
	k.Must(os.MkdirAll(parent, 0o750))
	return &spec.NodePublishVolumeRequest{
		VolumeId: volume.Name, TargetPath: filepath.Join(parent, "mount"), VolumeCapability: mountAccess, VolumeContext: podContext(created),
	}
}

func podContext(pod *corev1.Pod) map[string]string {
	return map[string]string{"csi.storage.k8s.io/pod.namespace": pod.Namespace, "csi.storage.k8s.io/pod.uid": string(pod.UID)}
}

func (k *kubelet) publish(request *spec.NodePublishVolumeRequest) {
	k.T.Helper()
	k.Await("the publication", func() error { _, err := k.NodePublishVolume(k.T.Context(), request); return err })
}

func (k *kubelet) reads(request *spec.NodePublishVolumeRequest, file, want string) {
	k.T.Helper()
	k.Await(file, func() error {
		content, err := os.ReadFile(filepath.Join(request.TargetPath, file))
		if err != nil {
			return err
		}
		return space.Differs(string(content), k.Expand(want))
	})
}

func (k *kubelet) lists(dir string, want ...string) {
	k.T.Helper()
	k.Await(dir, func() error {
		entries, err := os.ReadDir(dir)
		k.Must(err)
		var found []string
		for _, entry := range entries {
			found = append(found, entry.Name())
		}
		return space.Differs(found, want)
	})
}
