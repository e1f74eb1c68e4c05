package zookeeper

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	api "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/listener"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/internal/render"
)

// externalSuffix ends the name of the record that works from outside Kubernetes.
const externalSuffix = "-nodeport"

func className(zk *api.ZookeeperCluster) string {
	return cmp.Or(zk.Spec.ClusterConfig.ListenerClass, listeners.ClassClusterInternal)
}

// publish writes a discovery ConfigMap, for a cluster or for a znode in one.
func publish(ctx context.Context, keeper *owned.Keeper, owner client.Object, name string, zk *api.ZookeeperCluster, record render.Record) error {
	return keeper.Apply(ctx, owner, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{api.LabelClusterName: zk.Name, api.LabelClusterNamespace: zk.Namespace}},
		Data:       record,
	})
}

func withdrawExternal(ctx context.Context, keeper *owned.Keeper, owner client.Object) error {
	return keeper.Prune(ctx, owner, &corev1.ConfigMapList{}, func(record client.Object) bool { return record.GetName() != owner.GetName()+externalSuffix })
}

// expose gives the cluster the Service of its name, as its class says, and publishes its records.
func (r *clusterReconciler) expose(ctx context.Context, zk *api.ZookeeperCluster, spec *workload.Spec, layout *workload.Layout) error {
	class, err := listener.ResolveClass(ctx, r.keeper.Client, className(zk))
	if err != nil {
		return err
	}
	if !class.Found {
		spec.Unheed("there is no ListenerClass %q, so the cluster is reachable only inside Kubernetes", className(zk))
	}
	servers := spec.Role(serverRole)
	service, err := listener.ServiceOfClass(zk, className(zk), class, layout.ClientPorts(servers), spec.Labels())
	if err != nil {
		return report.Invalid("%v", err)
	}
	if err := r.keeper.Apply(ctx, zk, service); err != nil {
		return err
	}

	record, err := spec.Record(servers, spec.Config, groupEndpoints(spec, layout.Members(servers)))
	if err != nil {
		return err
	}
	if err := publish(ctx, r.keeper, zk, zk.Name, zk, record); err != nil {
		return err
	}
	if service.Spec.Type != corev1.ServiceTypeNodePort {
		return withdrawExternal(ctx, r.keeper, zk)
	}
	return r.publishExternal(ctx, zk, spec, class, service, layout.Nodes(servers))
}

// groupEndpoints lists the groups that have members, or else all, since even a cluster without replicas has its record.
func groupEndpoints(spec *workload.Spec, members []commons.Member) (endpoints []workload.Endpoint) {
	groups := map[string]bool{}
	for _, member := range members {
		groups[member.RoleGroup] = true
	}
	for _, group := range spec.Role(serverRole).Groups {
		if len(members) == 0 {
			groups[group.Name] = true
		}
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		endpoints = append(endpoints, workload.Endpoint{Host: spec.Host(spec.GroupName(serverRole, group))})
	}
	return endpoints
}

// publishExternal leaves the last record in place while no server has a node.
func (r *clusterReconciler) publishExternal(ctx context.Context, zk *api.ZookeeperCluster, spec *workload.Spec, class listener.Class, service *corev1.Service, nodes []string) error {
	addresses, err := listener.NodeAddresses(ctx, r.keeper.Client, class, nodes, nil)
	if err != nil || len(addresses) == 0 {
		return err
	}
	at := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name == clientPort })
	if at < 0 {
		return report.Invalid("the serviceOverrides of ListenerClass %q take away the port %q", className(zk), clientPort)
	}
	var endpoints []workload.Endpoint
	for _, address := range addresses {
		endpoints = append(endpoints, workload.Endpoint{Host: address.Address, Ports: map[string]int32{clientPort: service.Spec.Ports[at].NodePort}})
	}
	record, err := spec.Record(spec.Role(serverRole), spec.Config, endpoints)
	if err != nil {
		return err
	}
	return publish(ctx, r.keeper, zk, zk.Name+externalSuffix, zk, record)
}
