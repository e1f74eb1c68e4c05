package workload

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
)

// sidecarResources are those of a component that runs beside a role's. Only podOverrides changes them.
var sidecarResources = commons.Resources{CPU: &commons.CPU{Min: "100m", Max: "400m"}, Memory: &commons.Memory{Limit: "320Mi"}}

var plainQuantity = regexp.MustCompile(`^([0-9]{1,18}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[mkMGTPE])?$`)

// ParseQuantity reads a field that is not negative.
func ParseQuantity(field string, text commons.Quantity) (resource.Quantity, error) {
	// A huge exponent would keep the parser busy for hours.
	if !plainQuantity.MatchString(string(text)) {
		return resource.Quantity{}, fmt.Errorf("%s is %q, which is not a quantity such as 500m or 2Gi", field, text)
	}
	return resource.ParseQuantity(string(text))
}

func requirements(wanted *commons.Resources) (result corev1.ResourceRequirements, err error) {
	result.Requests, result.Limits = corev1.ResourceList{}, corev1.ResourceList{}
	set := func(list corev1.ResourceList, name corev1.ResourceName, field string, text commons.Quantity) {
		if text != "" && err == nil {
			list[name], err = ParseQuantity("resources."+field, text)
		}
	}
	set(result.Requests, corev1.ResourceCPU, "cpu.min", wanted.CPU.Min)
	set(result.Limits, corev1.ResourceCPU, "cpu.max", wanted.CPU.Max)
	set(result.Requests, corev1.ResourceMemory, "memory.limit", wanted.Memory.Limit)
	set(result.Limits, corev1.ResourceMemory, "memory.limit", wanted.Memory.Limit)
	if limit, limited := result.Limits[corev1.ResourceCPU]; err == nil && limited && limit.Cmp(*result.Requests.Cpu()) < 0 {
		err = fmt.Errorf("resources.cpu.min is %s, which is above its max of %s", wanted.CPU.Min, wanted.CPU.Max)
	}
	return result, err
}
