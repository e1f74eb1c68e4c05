package hdfs

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/hdfs/v1alpha1"
	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/internal/render"
)

// The pack's names.
const (
	journalNode = "journalnode"
	nameNode    = "namenode"
	dataNode    = "datanode"
	zkfc        = "zkfc"

	envConfig  = "hdfs-env"
	siteConfig = "hdfs-site"
	logConfig  = "log4j"
)

const (
	heapPercent = 80
	// toolsMiB is kept free for the short JVMs that run beside a daemon, such as dfsadmin.
	toolsMiB = 256
)

func newRoles() []*workload.Role {
	return []*workload.Role{
		// Hadoop cannot make a NameNode active while the name of any one JournalNode does not resolve.
		{Name: journalNode, Reach: workload.ByOwnService, DataDir: journalNode, Fixed: true},
		{Name: nameNode, Reach: workload.AsMaster, DataDir: nameNode, Fixed: true},
		{Name: dataNode, Reach: workload.AsWorker, DataDir: "data/" + dataNode},
	}
}

type roleDefaults struct {
	replicas int32
	settings api.Settings
}

func sized(cpuMin, cpuMax, memory, disk commons.Quantity, grace string) api.Settings {
	return api.Settings{Config: api.Config{PodConfig: commons.PodConfig{GracefulShutdownTimeout: grace, Resources: &commons.Resources{
		CPU: &commons.CPU{Min: cpuMin, Max: cpuMax}, Memory: &commons.Memory{Limit: memory}, Storage: &commons.Storage{Capacity: disk},
	}}}}
}

var defaults = map[string]roleDefaults{
	journalNode: {3, sized("100m", "400m", "512Mi", "1Gi", "15m")},
	nameNode:    {2, sized("300m", "1", "1Gi", "1Gi", "15m")},
	dataNode:    {1, sized("100m", "400m", "512Mi", "2Gi", "30m")},
}

func translate(cluster *api.HdfsCluster, spec *workload.Spec) error {
	if err := translateCluster(cluster.Spec.ClusterConfig, spec); err != nil {
		return err
	}
	spellings := map[string][2]*api.Role{
		journalNode: {cluster.Spec.JournalNodes, cluster.Spec.JournalNode},
		nameNode:    {cluster.Spec.NameNodes, cluster.Spec.NameNode},
		dataNode:    {cluster.Spec.DataNodes, cluster.Spec.DataNode},
	}
	for _, role := range spec.Roles {
		plural, singular := spellings[role.Name][0], spellings[role.Name][1]
		if plural != nil && singular != nil {
			return report.Invalid("both %[1]s and %[1]ss are given, which are the same role; keep one", strings.Replace(role.Name, "node", "Node", 1))
		}
		given := cmp.Or(plural, singular, &api.Role{})
		role.Config, role.LowestID, role.HighestID = given.RoleConfig, 1, math.MaxInt32
		groups := given.RoleGroups
		if len(groups) == 0 {
			groups = map[string]api.RoleGroup{"default": {Replicas: new(defaults[role.Name].replicas)}}
		}
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			group, err := translateGroup(spec, role.Name, given.Settings, groups[name])
			if err != nil {
				return report.Invalid("%s group %q: %v", role.Name, name, err)
			}
			group.Name = name
			role.Groups = append(role.Groups, group)
		}
	}
	return nil
}

func translateCluster(config api.ClusterConfig, spec *workload.Spec) error {
	if config.Authentication != nil {
		return report.Stalled("SecurityNotBuilt", "clusterConfig.authentication asks for TLS, Kerberos or OIDC, which Howdah cannot give HDFS yet, so it deploys nothing; any pods that already run stay unprotected until the cluster is stopped")
	}
	if config.VectorAggregatorConfigMapName != "" {
		spec.Unheed("clusterConfig.vectorAggregatorConfigMapName has no effect; collect the pods' logs")
	}
	if config.ClusterDomain != "" && !strings.EqualFold(config.ClusterDomain, spec.ClusterDomain) {
		spec.Unheed("clusterConfig.clusterDomain has no effect, and the chart's is %s", spec.ClusterDomain)
	}
	if config.ClusterName != "" && config.ClusterName != spec.Owner.GetName() {
		spec.Unheed("clusterConfig.clusterName has no effect, since the file system has the resource's name")
	}
	if config.Service != nil {
		spec.Unheed("clusterConfig.service has no effect; use config.listenerClass")
	}
	for i, level := range config.RackAwareness {
		if (level.NodeLabel == "") == (level.PodLabel == "") {
			return report.Invalid("clusterConfig.rackAwareness[%d] needs either nodeLabel or podLabel", i)
		}
		spec.RackLevels = append(spec.RackLevels, workload.RackLevel(level))
	}
	spec.Config.Set(siteConfig, "dfs.replication", strconv.Itoa(int(cmp.Or(config.DFSReplication, 1))))
	spec.Config.Set(envConfig, "final_slash", "true")
	return nil
}

func translateGroup(spec *workload.Spec, role string, shared api.Settings, given api.RoleGroup) (*workload.Group, error) {
	settings, err := workload.Merge(defaults[role].settings, shared, given.Settings)
	if err != nil {
		return nil, err
	}
	config := settings.Config
	group := &workload.Group{
		Replicas: int(ptr.Deref(given.Replicas, 1)), ListenerClass: cmp.Or(config.ListenerClass, listeners.ClassClusterInternal),
		Pod: config.PodConfig, Overrides: settings.Overrides, JVM: settings.JVMArgumentOverrides, OwnConfig: map[string]render.Config{},
	}
	group.Overrides.PodOverrides, group.RolePodOverrides = given.PodOverrides, shared.PodOverrides
	if role == journalNode && group.ListenerClass != listeners.ClassClusterInternal {
		spec.Unheed("a JournalNode's listenerClass has no effect, since no client needs one")
	}
	// A pod's name leads to another address after each restart, and to none in between.
	group.Config.Set("security.properties", "networkaddress.cache.ttl", "5")
	group.Config.Set("security.properties", "networkaddress.cache.negative.ttl", "0")
	group.Config.Set("core-site", "hadoop.security.token.service.use_ip", "false")

	memory, err := workload.ParseQuantity("resources.memory.limit", config.Resources.Memory.Limit)
	if err != nil {
		return nil, err
	}
	heap := strconv.FormatInt(max(memory.Value()>>20*heapPercent/100-toolsMiB, 0), 10)
	if spec.Service.Config[envConfig].Validate(role+"_heap_mb", heap) != nil {
		return nil, fmt.Errorf("resources.memory.limit is %s, which leaves a heap of only %s MiB; give it at least 400Mi", config.Resources.Memory.Limit, heap)
	}
	group.Config.Set(envConfig, role+"_heap_mb", heap)

	containers := []string{role}
	if role == nameNode {
		containers = append(containers, zkfc)
	}
	for container, levels := range spec.Levels(config.Logging, containers...) {
		group.OwnConfig[container] = translateLogging(levels)
	}
	return group, nil
}

func translateLogging(levels commons.ContainerLogging) (config render.Config) {
	for name, logger := range levels.Loggers {
		key := "log4j.logger." + name
		if name == "ROOT" {
			key = "howdah.log.level"
		}
		config.Set(logConfig, key, cmp.Or(logger.Level, "INFO"))
	}
	if levels.Console != nil {
		config.Set(logConfig, "log4j.appender.output.Threshold", cmp.Or(levels.Console.Level, "INFO"))
	}
	return config
}
