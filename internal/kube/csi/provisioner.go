package csi

import (
	"context"
	"errors"
	"fmt"
	"time"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	provision "sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"howdah.dev/howdah/internal/kube/listener"
	"howdah.dev/howdah/internal/kube/names"
)

// SetupProvisioner has a manager, while it leads, make and delete the volumes of claims.
// It shares the manager's cache.
func SetupProvisioner(ctx context.Context, mgr manager.Manager) error {
	clientset, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	var informers [3]toolscache.SharedIndexInformer
	for i, kind := range []client.Object{&corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}, &storagev1.StorageClass{}} {
		informer, err := mgr.GetCache().GetInformer(ctx, kind)
		if err != nil {
			return fmt.Errorf("cannot watch %T: %w", kind, err)
		}
		informers[i] = informer.(toolscache.SharedIndexInformer)
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		provision.NewProvisionController(ctx, clientset, DriverName, provisioner{Controller{Cluster: mgr.GetClient()}},
			provision.ClaimsInformer(informers[0]), provision.VolumesInformer(informers[1]), provision.ClassesInformer(informers[2]),
			provision.LeaderElection(false),
			// A claim may be applied long before the Listener that it names, so never give up.
			provision.FailedProvisionThreshold(0), provision.FailedDeleteThreshold(0),
			provision.RateLimiter(workqueue.NewTypedItemExponentialFailureRateLimiter[string](250*time.Millisecond, 15*time.Second)),
		).Run(ctx)
		return nil
	}))
}

// provisioner does for the controller service what the stock sidecar does over a socket.
type provisioner struct{ service Controller }

func (p provisioner) Provision(ctx context.Context, options provision.ProvisionOptions) (*corev1.PersistentVolume, provision.ProvisioningState, error) {
	claim := options.PVC
	request := &spec.CreateVolumeRequest{
		Name:          options.PVName,
		Parameters:    map[string]string{ParameterClaimName: claim.Name, ParameterClaimNamespace: claim.Namespace},
		CapacityRange: &spec.CapacityRange{RequiredBytes: claim.Spec.Resources.Requests.Storage().Value()},
		// The library has refused block mode by now.
		VolumeCapabilities: []*spec.VolumeCapability{{AccessType: &spec.VolumeCapability_Mount{Mount: &spec.VolumeCapability_MountVolume{}}}},
	}
	if options.SelectedNodeName != "" {
		request.AccessibilityRequirements = &spec.TopologyRequirement{Preferred: []*spec.Topology{topologyOf(options.SelectedNodeName)}}
	}
	created, err := p.service.CreateVolume(ctx, request)
	if err != nil {
		return nil, provision.ProvisioningFinished, errors.New(status.Convert(err).Message())
	}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: options.PVName},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes:                   claim.Spec.AccessModes,
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			PersistentVolumeReclaimPolicy: ptr.Deref(options.StorageClass.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
				Driver: DriverName, VolumeHandle: created.Volume.VolumeId, VolumeAttributes: created.Volume.VolumeContext,
			}},
		},
	}
	if pinned := created.Volume.AccessibleTopology; len(pinned) > 0 {
		volume.Annotations = map[string]string{listener.AnnotationPinnedNode: options.SelectedNodeName}
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: topologyKey, Operator: corev1.NodeSelectorOpIn, Values: []string{pinned[0].Segments[topologyKey]}}},
		}}}}
	}
	return volume, provision.ProvisioningFinished, nil
}

func (p provisioner) Delete(ctx context.Context, volume *corev1.PersistentVolume) error {
	_, err := p.service.DeleteVolume(ctx, &spec.DeleteVolumeRequest{VolumeId: volume.Name})
	return err
}

func topologyOf(node string) *spec.Topology {
	return &spec.Topology{Segments: map[string]string{topologyKey: names.LabelValue(node)}}
}
