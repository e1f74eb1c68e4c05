// Package csi is the driver of listener volumes. Its controller service runs inside the
// controller's provisioner, and its node service registers itself with the kubelet.
package csi

import (
	"context"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/version"
)

// DriverName is that of the driver, its StorageClass and its provisioner.
const DriverName = listeners.GroupName

// topologyKey is the label that the kubelet puts on its node, for pinned volumes to select.
const topologyKey = DriverName + "/hostname"

// Identity is the CSI identity service.
type Identity struct {
	spec.UnimplementedIdentityServer
}

// GetPluginInfo implements spec.IdentityServer.
func (Identity) GetPluginInfo(context.Context, *spec.GetPluginInfoRequest) (*spec.GetPluginInfoResponse, error) {
	return &spec.GetPluginInfoResponse{Name: DriverName, VendorVersion: version.String()}, nil
}

// GetPluginCapabilities implements spec.IdentityServer.
func (Identity) GetPluginCapabilities(context.Context, *spec.GetPluginCapabilitiesRequest) (*spec.GetPluginCapabilitiesResponse, error) {
	var response spec.GetPluginCapabilitiesResponse
	for _, service := range []spec.PluginCapability_Service_Type{
		spec.PluginCapability_Service_CONTROLLER_SERVICE, spec.PluginCapability_Service_VOLUME_ACCESSIBILITY_CONSTRAINTS,
	} {
		response.Capabilities = append(response.Capabilities, &spec.PluginCapability{
			Type: &spec.PluginCapability_Service_{Service: &spec.PluginCapability_Service{Type: service}},
		})
	}
	return &response, nil
}

// Probe implements spec.IdentityServer. A driver that answers is ready.
func (Identity) Probe(context.Context, *spec.ProbeRequest) (*spec.ProbeResponse, error) {
	return &spec.ProbeResponse{Ready: wrapperspb.Bool(true)}, nil
}

func missing(field string) error {
	return status.Errorf(codes.InvalidArgument, "the request has no %s", field)
}

// checkMountAccess takes any access mode, since each pod gets files of its own.
func checkMountAccess(capabilities ...*spec.VolumeCapability) error {
	for _, capability := range capabilities {
		if capability.GetMount() == nil {
			return status.Error(codes.InvalidArgument, "a listener volume is a directory, so its volumeMode must be Filesystem")
		}
	}
	return nil
}
