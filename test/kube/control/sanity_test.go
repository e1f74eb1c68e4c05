package control

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/kubernetes-csi/csi-test/v5/pkg/sanity"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"howdah.dev/howdah/internal/kube/csi"
	"howdah.dev/howdah/test/kube/space"
)

// csi-sanity knows no Kubernetes. Between it and the driver, the test does what Kubernetes
// does around each call: it stores the PersistentVolume, and names a pod that uses it.
func TestCSISanity(t *testing.T) {
	k := newKubelet(begin(t))
	k.Create("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: sanity}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}")
	pods := map[string]*corev1.Pod{}
	kubernetes := func(ctx context.Context, method string, request, reply any, connection *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if publish, is := request.(*spec.NodePublishVolumeRequest); is && publish.VolumeContext == nil && pods[publish.VolumeId] != nil {
			publish.VolumeContext = podContext(pods[publish.VolumeId])
			recorded(k.Space, pods[publish.VolumeId].Name, "l")
		}
		if err := call(ctx, method, request, reply, connection, options...); err != nil {
			return err
		}
		if created, is := reply.(*spec.CreateVolumeResponse); is && pods[created.Volume.VolumeId] == nil {
			pods[created.Volume.VolumeId] = store(k.Space, created.Volume, fmt.Sprint("user-", len(pods)))
		}
		return nil
	}

	controller := grpc.NewServer()
	spec.RegisterIdentityServer(controller, csi.Identity{})
	spec.RegisterControllerServer(controller, csi.Controller{Cluster: anyName{cluster, pods}})
	socket, err := net.Listen("unix", filepath.Join(string(k.dir), "controller.sock"))
	k.Must(err)
	go func() { _ = controller.Serve(socket) }()
	defer controller.Stop()

	config := sanity.NewTestConfig()
	config.Address, config.ControllerAddress = "unix://"+k.dir.Socket(), "unix://"+socket.Addr().String()
	config.DialOptions = append(config.DialOptions, grpc.WithUnaryInterceptor(kubernetes))
	config.ControllerDialOptions = append(config.ControllerDialOptions, grpc.WithUnaryInterceptor(kubernetes))
	config.TargetPath, config.StagingPath = filepath.Join(string(k.dir), "target"), filepath.Join(string(k.dir), "staging")
	config.TestVolumeParameters = map[string]string{csi.ParameterClaimName: "sanity", csi.ParameterClaimNamespace: k.Name}
	sanity.Test(t, config)
	k.lists(k.dir.StateDir())
}

// store makes a PersistentVolume for a volume, and a pod that uses it.
func store(s *space.Space, volume *spec.Volume, name string) *corev1.Pod {
	claim := s.Create(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
  spec: {volumeName: $NS-%[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`, name)
	s.Create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS-%s}, spec: {capacity: {storage: "%d"}, accessModes: [ReadWriteOnce],
  claimRef: {namespace: $NS, name: %[1]s, uid: %[3]s}, csi: {driver: listeners.kubedoop.dev, volumeHandle: %[4]q}}}`, name, max(volume.CapacityBytes, 1), claim.GetUID(), volume.VolumeId)
	return pod{name: name, volumes: claimed("l", name)}.create(s)
}

// anyName finds PersistentVolumes under csi-sanity's names, which Kubernetes would not allow.
type anyName struct {
	client.Reader
	pods map[string]*corev1.Pod
}

func (r anyName) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if user := r.pods[key.Name]; user != nil {
		key.Name = user.Namespace + "-" + user.Name
	}
	return r.Reader.Get(ctx, key, object, options...)
}
