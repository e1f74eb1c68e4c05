package csi

import (
	"context"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/binding"
	"howdah.dev/howdah/internal/kube/listener"
)

// The parameters of CreateVolume that name the claim.
const (
	ParameterClaimName      = "csi.storage.k8s.io/pvc/name"
	ParameterClaimNamespace = "csi.storage.k8s.io/pvc/namespace"
)

// Controller is the CSI controller service. A volume is nothing but its PersistentVolume.
type Controller struct {
	spec.UnimplementedControllerServer
	Cluster client.Reader
}

// ControllerGetCapabilities implements spec.ControllerServer.
func (Controller) ControllerGetCapabilities(context.Context, *spec.ControllerGetCapabilitiesRequest) (*spec.ControllerGetCapabilitiesResponse, error) {
	return &spec.ControllerGetCapabilitiesResponse{Capabilities: []*spec.ControllerServiceCapability{{
		Type: &spec.ControllerServiceCapability_Rpc{Rpc: &spec.ControllerServiceCapability_RPC{Type: spec.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME}},
	}}}, nil
}

// CreateVolume implements spec.ControllerServer.
func (c Controller) CreateVolume(ctx context.Context, request *spec.CreateVolumeRequest) (*spec.CreateVolumeResponse, error) {
	key := client.ObjectKey{Namespace: request.Parameters[ParameterClaimNamespace], Name: request.Parameters[ParameterClaimName]}
	switch {
	case request.Name == "":
		return nil, missing("name")
	case len(request.VolumeCapabilities) == 0:
		return nil, missing("volume capabilities")
	case key.Namespace == "" || key.Name == "":
		return nil, missing("parameters that name the claim")
	}
	if err := checkMountAccess(request.VolumeCapabilities...); err != nil {
		return nil, err
	}
	size := request.GetCapacityRange().GetRequiredBytes()
	if existing, err := c.volume(ctx, request.Name); err == nil && existing.Spec.Capacity.Storage().Value() < size {
		return nil, status.Errorf(codes.AlreadyExists, "volume %s exists with a smaller size", request.Name)
	}
	var claim corev1.PersistentVolumeClaim
	if err := c.Cluster.Get(ctx, key, &claim); err != nil {
		return nil, status.Errorf(codes.Unavailable, "cannot read claim %s: %v", key, err)
	}
	class, err := c.classOf(ctx, &claim)
	if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	volume := &spec.Volume{VolumeId: request.Name, CapacityBytes: size, VolumeContext: claim.Annotations}
	if preferred := request.GetAccessibilityRequirements().GetPreferred(); class.Pins() && len(preferred) > 0 {
		volume.AccessibleTopology = preferred[:1]
	}
	return &spec.CreateVolumeResponse{Volume: volume}, nil
}

// classOf waits for a Listener that the claim names, since its class decides on pinning.
func (c Controller) classOf(ctx context.Context, claim *corev1.PersistentVolumeClaim) (listener.Class, error) {
	request := binding.ReadRequest(claim.Annotations)
	if err := request.Check(); err != nil {
		return listener.Class{}, err
	}
	if request.ListenerName != "" {
		var named listeners.Listener
		switch err := c.Cluster.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: request.ListenerName}, &named); {
		case err == nil:
			request.Class = named.Spec.ClassName
		case !apierrors.IsNotFound(err):
			return listener.Class{}, err
		case !request.MayCreate():
			return listener.Class{}, request.Missing()
		}
	}
	return listener.ResolveClass(ctx, c.Cluster, request.Class)
}

func (c Controller) volume(ctx context.Context, id string) (*corev1.PersistentVolume, error) {
	var volume corev1.PersistentVolume
	err := c.Cluster.Get(ctx, client.ObjectKey{Name: id}, &volume)
	switch {
	case apierrors.IsNotFound(err), err == nil && !binding.IsListenerVolume(&volume):
		return nil, status.Errorf(codes.NotFound, "there is no listener volume %s", id)
	case err != nil:
		return nil, status.Errorf(codes.Unavailable, "cannot read volume %s: %v", id, err)
	}
	return &volume, nil
}

// DeleteVolume implements spec.ControllerServer. The garbage collector takes what the
// PersistentVolume owns, so there is nothing to do.
func (Controller) DeleteVolume(_ context.Context, request *spec.DeleteVolumeRequest) (*spec.DeleteVolumeResponse, error) {
	if request.VolumeId == "" {
		return nil, missing("volume ID")
	}
	return &spec.DeleteVolumeResponse{}, nil
}

// ValidateVolumeCapabilities implements spec.ControllerServer.
func (c Controller) ValidateVolumeCapabilities(ctx context.Context, request *spec.ValidateVolumeCapabilitiesRequest) (*spec.ValidateVolumeCapabilitiesResponse, error) {
	switch {
	case request.VolumeId == "":
		return nil, missing("volume ID")
	case len(request.VolumeCapabilities) == 0:
		return nil, missing("volume capabilities")
	}
	if _, err := c.volume(ctx, request.VolumeId); err != nil {
		return nil, err
	}
	if refusal := checkMountAccess(request.VolumeCapabilities...); refusal != nil {
		return &spec.ValidateVolumeCapabilitiesResponse{Message: status.Convert(refusal).Message()}, nil
	}
	return &spec.ValidateVolumeCapabilitiesResponse{Confirmed: &spec.ValidateVolumeCapabilitiesResponse_Confirmed{
		VolumeCapabilities: request.VolumeCapabilities, VolumeContext: request.VolumeContext, Parameters: request.Parameters,
	}}, nil
}
