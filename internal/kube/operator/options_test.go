package operator

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheClusterDomainIsTakenAsPeopleWriteIt(t *testing.T) {
	for given, want := range map[string]string{"cluster.local": "cluster.local", "Corp.Example": "Corp.Example", " .k8s.test.\n": "k8s.test", "": "", "a b": "", "a..b": ""} {
		options := ControllerOptions{}
		options.ClusterDomain = given
		if err := options.check(); (err == nil) != (want != "") || err == nil && options.ClusterDomain != want {
			t.Errorf("%q gives %q and %v", given, options.ClusterDomain, err)
		}
	}
}

func TestTheNodePluginNamesWhatItLacks(t *testing.T) {
	for says, options := range map[string]NodeOptions{
		"NODE_NAME":                      {KubeletDir: "/var/lib/kubelet"},
		"not an absolute path":           {NodeName: "a", KubeletDir: "kubelet"},
		"is not the kubelet's directory": {NodeName: "a", KubeletDir: "/nonexistent"},
	} {
		if got := fmt.Sprint(options.check()); !strings.Contains(got, says) {
			t.Errorf("%+v gives %q, without %q", options, got, says)
		}
	}
}
