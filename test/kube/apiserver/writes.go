package apiserver

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

var (
	requestCount = regexp.MustCompile(`(?m)^apiserver_request_total\{(.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*)\} (\S+)$`)
	// An API server keeps writing these by itself.
	housekeeping = regexp.MustCompile(`resource="(leases|endpoints|ipaddresses|servicecidrs|flowschemas|configmaps)"`)
)

// Writes returns how many writes the API server has been sent, by its own count. Those
// that it refused or that changed nothing count too.
func Writes(ctx context.Context, server *rest.Config) (int, error) {
	clientset, err := kubernetes.NewForConfig(server)
	if err != nil {
		return 0, err
	}
	metrics, err := clientset.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, fmt.Errorf("cannot read the API server's metrics: %w", err)
	}
	total := 0
	for _, series := range requestCount.FindAllSubmatch(metrics, -1) {
		count, err := strconv.ParseFloat(string(series[2]), 64)
		if err != nil {
			return 0, err
		}
		if !housekeeping.Match(series[1]) {
			total += int(count)
		}
	}
	if total == 0 {
		return 0, fmt.Errorf("the API server's metrics show no write, not even of the CRDs")
	}
	return total, nil
}
