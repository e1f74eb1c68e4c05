package control

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/rest"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/csi"
	"howdah.dev/howdah/test/kube/space"
)

func TestFilesFollowTheAddressAndThePorts(t *testing.T) {
	k := newKubelet(begin(t))
	request := k.mount("web", "external-stable")
	_, err := k.NodePublishVolume(t.Context(), request)
	k.Equal("the answer while the balancer is pending", status.Code(err), codes.Unavailable)
	k.lists(filepath.Dir(request.TargetPath))

	k.Balance("web", "{ip: 192.0.2.1}")
	k.publish(request)
	k.reads(request, "default-address/address", "192.0.2.1")
	k.Balance("web", "{hostname: lb.example.com}, {ip: '2001:db8::1'}")
	k.reads(request, "default-address/address", "lb.example.com")
	k.lists(request.TargetPath+"/addresses", "2001:db8::1", "lb.example.com")
	space.Patch[Listener](k.Space, "web", "spec: {ports: [{name: https, port: 8443}]}")
	k.reads(request, "addresses/2001:db8::1/ports/https", "8443")
	k.lists(request.TargetPath+"/default-address/ports", "https")

	for range 2 {
		_, err = k.NodeUnpublishVolume(t.Context(), &spec.NodeUnpublishVolumeRequest{VolumeId: request.VolumeId, TargetPath: request.TargetPath})
		k.Must(err)
		k.lists(filepath.Dir(request.TargetPath))
		k.lists(k.dir.StateDir())
	}
}

func TestAPublicationCanBeCutShortAndRepeated(t *testing.T) {
	k := newKubelet(begin(t))
	request := k.mount("web", "external-stable")
	hurried, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := k.NodePublishVolume(hurried, request); err == nil {
		t.Fatal("it was published with no address")
	}
	k.Balance("web", "{ip: 192.0.2.1}")
	k.publish(request)
	k.publish(request)
	k.reads(request, "default-address/ports/http", "8080")

	request.VolumeId = "another"
	_, err := k.NodePublishVolume(t.Context(), request)
	k.Equal("the answer for another volume", status.Code(err), codes.AlreadyExists)
}

func TestARestartedPluginLosesNothing(t *testing.T) {
	k := newKubelet(begin(t))
	request, departed := k.mount("web", "external-stable"), k.mount("departed", "cluster-internal")
	k.Balance("web", "{ip: 192.0.2.1}")
	k.publish(request)
	k.publish(departed)

	k.Step("after a power cut, with no API server", func(*testing.T) {
		k.stop()
		k.Must(os.Truncate(request.TargetPath+"/default-address/address", 0))
		k.Must(os.RemoveAll(filepath.Dir(departed.TargetPath)))
		k.Must(os.WriteFile(k.dir.StateDir()+"/.half-written", []byte("{"), 0o600))
		k.start(&rest.Config{Host: "https://127.0.0.1:1"})
		k.publish(request)
		k.reads(request, "default-address/address", "192.0.2.1")
		records, _ := os.ReadDir(k.dir.StateDir())
		k.Equal("the number of records", len(records), 1)
	})
	k.Step("after a change that it missed", func(*testing.T) {
		k.stop()
		k.Balance("web", "{ip: 192.0.2.2}")
		recorded(k.Space, "web", "l", "192.0.2.2")
		k.start(server.Config)
		k.reads(request, "default-address/address", "192.0.2.2")
		k.lists(request.TargetPath+"/addresses", "192.0.2.2")
	})
}

func TestThePluginRegistersItself(t *testing.T) {
	k := newKubelet(begin(t))
	info, err := registration.NewRegistrationClient(k.dial(k.dir.RegistrationSocket())).GetInfo(t.Context(), &registration.InfoRequest{})
	k.Must(err)
	k.Equal("what it says", fmt.Sprintln(info.Type, info.Name, info.Endpoint),
		fmt.Sprintln("CSIPlugin", listeners.GroupName, string(k.dir)+"/plugins/listeners.kubedoop.dev/csi.sock"))

	const microK8s csi.KubeletDir = "/var/snap/microk8s/common/var/lib/kubelet"
	k.Equal("whether the sockets' paths fit", len(microK8s.RegistrationSocket()) < len(microK8s.Socket()) && len(microK8s.Socket()) < 108, true)
	k.Contains(fmt.Sprint((microK8s + microK8s).Check()), "too long for the socket")
}
