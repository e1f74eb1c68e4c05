// Package control tests the operator against a real API server. The tests play the
// scheduler, the kubelet and the cloud.
package control
