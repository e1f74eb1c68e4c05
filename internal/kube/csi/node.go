package csi

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// The keys of a volume's context in which the kubelet names the pod.
const (
	ContextPodNamespace = "csi.storage.k8s.io/pod.namespace"
	ContextPodUID       = "csi.storage.k8s.io/pod.uid"
)

// addressPatience is how long a publication waits for an address. Most come within a
// second, while the kubelet's own retries back off to minutes.
const addressPatience = 10 * time.Second

// Node is the CSI node service. It writes plain files and mounts nothing, so it needs no privilege.
type Node struct {
	spec.UnimplementedNodeServer
	Name    string
	Volumes *Volumes
}

// NodeGetInfo implements spec.NodeServer.
func (n Node) NodeGetInfo(context.Context, *spec.NodeGetInfoRequest) (*spec.NodeGetInfoResponse, error) {
	return &spec.NodeGetInfoResponse{NodeId: n.Name, AccessibleTopology: topologyOf(n.Name)}, nil
}

// NodeGetCapabilities implements spec.NodeServer.
func (Node) NodeGetCapabilities(context.Context, *spec.NodeGetCapabilitiesRequest) (*spec.NodeGetCapabilitiesResponse, error) {
	return &spec.NodeGetCapabilitiesResponse{}, nil
}

// NodePublishVolume implements spec.NodeServer.
func (n Node) NodePublishVolume(ctx context.Context, request *spec.NodePublishVolumeRequest) (*spec.NodePublishVolumeResponse, error) {
	asked := publication{
		VolumeID: request.VolumeId, Target: filepath.Clean(request.TargetPath),
		Namespace: request.VolumeContext[ContextPodNamespace], Pod: types.UID(request.VolumeContext[ContextPodUID]),
	}
	switch {
	case asked.VolumeID == "":
		return nil, missing("volume ID")
	case !filepath.IsAbs(asked.Target):
		return nil, missing("absolute target path")
	case request.VolumeCapability == nil:
		return nil, missing("volume capability")
	case asked.Namespace == "" || asked.Pod == "":
		return nil, missing("pod in its volume context; the CSIDriver needs podInfoOnMount")
	}
	if err := checkMountAccess(request.VolumeCapability); err != nil {
		return nil, err
	}
	var err error
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, addressPatience, true, func(context.Context) (bool, error) {
		err = n.Volumes.publish(asked)
		return !errors.Is(err, errNoAddress), nil
	})
	switch {
	case errors.Is(err, errNoAddress):
		return nil, status.Error(codes.Unavailable, err.Error())
	case errors.Is(err, errOtherVolume):
		return nil, status.Error(codes.AlreadyExists, err.Error())
	case err != nil:
		return nil, status.Error(codes.Internal, err.Error())
	}
	return &spec.NodePublishVolumeResponse{}, nil
}

// NodeUnpublishVolume implements spec.NodeServer.
func (n Node) NodeUnpublishVolume(_ context.Context, request *spec.NodeUnpublishVolumeRequest) (*spec.NodeUnpublishVolumeResponse, error) {
	switch {
	case request.VolumeId == "":
		return nil, missing("volume ID")
	case !filepath.IsAbs(request.TargetPath):
		return nil, missing("absolute target path")
	}
	if err := n.Volumes.unpublish(filepath.Clean(request.TargetPath)); err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	return &spec.NodeUnpublishVolumeResponse{}, nil
}
