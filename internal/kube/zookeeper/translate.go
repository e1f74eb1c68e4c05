package zookeeper

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/workload"
)

// The pack's names.
const (
	serverRole = "server"
	clientPort = "client"
	envConfig  = "zookeeper-env"
	zooConfig  = "zoo.cfg"
)

const (
	heapPercent      = 80
	loggingContainer = "zookeeper"
)

var defaults = api.ServerSettings{Config: api.ServerConfig{
	TickTime: 3000, InitLimit: 5, SyncLimit: 2,
	PodConfig: commons.PodConfig{Resources: &commons.Resources{
		CPU: &commons.CPU{Min: "100m", Max: "200m"}, Memory: &commons.Memory{Limit: "512Mi"}, Storage: &commons.Storage{Capacity: "1Gi"},
	}},
}}

func translate(zk *api.ZookeeperCluster, spec *workload.Spec) error {
	config, servers := zk.Spec.ClusterConfig, zk.Spec.Servers
	if len(config.Authentication) > 0 {
		return report.Stalled("SecurityNotBuilt", "clusterConfig.authentication asks clients to prove who they are, which Howdah cannot enforce yet, so it deploys nothing")
	}
	if config.VectorAggregatorConfigMapName != "" {
		spec.Unheed("clusterConfig.vectorAggregatorConfigMapName has no effect; collect the pods' logs")
	}
	role := spec.Role(serverRole)
	role.Config, role.LowestID, role.HighestID = servers.RoleConfig, cmp.Or(config.MinServerID, 1), 255
	role.PortNames = map[string]string{"quorum": "leader"}
	// A pod's name leads to another address after each restart.
	spec.Config.Set("security.properties", "networkaddress.cache.ttl", "5")
	spec.Config.Set("security.properties", "networkaddress.cache.negative.ttl", "0")

	groups := servers.RoleGroups
	if len(groups) == 0 {
		groups = map[string]api.ServerGroup{"default": {}}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group, err := translateGroup(spec, servers.ServerSettings, groups[name])
		if err != nil {
			return report.Invalid("role group %q: %v", name, err)
		}
		group.Name = name
		role.Groups = append(role.Groups, &group)
	}
	return nil
}

func checkPorts(spec *workload.Spec) error {
	groups := spec.Role(serverRole).Groups
	port := func(group *workload.Group) string {
		return cmp.Or(group.Config[zooConfig]["clientPort"], spec.Config[zooConfig]["clientPort"], plainClientPort)
	}
	for _, group := range groups {
		if port(group) != port(groups[0]) {
			return report.Invalid("the role groups %q and %q have different ports for clients, and a record has only one", groups[0].Name, group.Name)
		}
	}
	return nil
}

func translateGroup(spec *workload.Spec, role api.ServerSettings, given api.ServerGroup) (workload.Group, error) {
	settings, err := workload.Merge(defaults, role, given.ServerSettings)
	if err != nil {
		return workload.Group{}, err
	}
	config := settings.Config
	group := workload.Group{
		Replicas: int(ptr.Deref(given.Replicas, 1)), FirstID: config.MyidOffset,
		Pod: config.PodConfig, Overrides: settings.Overrides, JVM: settings.JVMArgumentOverrides,
	}
	group.Overrides.PodOverrides, group.RolePodOverrides = given.PodOverrides, role.PodOverrides
	for key, value := range map[string]int32{"tickTime": config.TickTime, "initLimit": config.InitLimit, "syncLimit": config.SyncLimit} {
		group.Config.Set(zooConfig, key, strconv.Itoa(int(value)))
	}
	memory, err := workload.ParseQuantity("resources.memory.limit", config.Resources.Memory.Limit)
	if err != nil {
		return group, err
	}
	heap := strconv.FormatInt(memory.Value()>>20*heapPercent/100, 10)
	if spec.Service.Config[envConfig].Validate("heap_mb", heap) != nil {
		return group, fmt.Errorf("resources.memory.limit is %s, which leaves a heap of only %s MiB", config.Resources.Memory.Limit, heap)
	}
	group.Config.Set(envConfig, "heap_mb", heap)
	translateLogging(&group, spec.Levels(config.Logging, loggingContainer)[loggingContainer])
	return group, nil
}

func translateLogging(group *workload.Group, levels commons.ContainerLogging) {
	// Logback has no FATAL.
	level := func(given commons.LogLevel) string {
		return strings.Replace(cmp.Or(given.Level, "INFO"), "FATAL", "ERROR", 1)
	}
	var elements strings.Builder
	for _, name := range slices.Sorted(maps.Keys(levels.Loggers)) {
		fmt.Fprintf(&elements, `<logger name="%s" level="%s"/>`, html.EscapeString(name), level(levels.Loggers[name]))
	}
	group.Config.Set(envConfig, "logback_xml", elements.String())
	if levels.Console != nil {
		group.Config.Set(envConfig, "server_java_options", "-Dhowdah.log.threshold="+level(*levels.Console))
	}
}
