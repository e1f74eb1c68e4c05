package script

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"howdah.dev/howdah/internal/agent/confdir"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
)

// Call is one run of a script.
type Call struct {
	Instance *render.Instance
	// Files are the instance's, with their secrets filled in.
	Files          []confdir.File
	Script         render.ScriptCall
	TimeoutSeconds int
	// Task is the ID of the task that asks for it, if one does.
	Task       string
	Parameters map[string]string
	System     System
}

type object = map[string]any

// json also has what older scripts look for where it was before Ambari 2.7.
func (c Call) json() ([]byte, error) {
	script := c.Instance.Script
	command, hosts, err := c.readFiles()
	if err != nil {
		return nil, err
	}
	stackName, stackVersion, _ := strings.Cut(script.Stack, "/")
	packages, err := json.Marshal(c.System.packageList(script.Packages, stackVersion))
	if err != nil {
		return nil, err
	}
	server := object{"host_sys_prepped": "false", "agent_stack_retry_on_unavailability": "false", "agent_stack_retry_count": "5"}
	if home := c.Instance.Env["JAVA_HOME"]; home != "" {
		server["java_home"] = home
	}
	cluster := object{"stack_name": stackName, "stack_version": stackVersion, "cluster_name": c.Instance.Cluster}
	host := object{"package_list": string(packages)}
	maps.Copy(host, server)
	maps.Copy(host, cluster)

	parameters := object{}
	for name, value := range c.Parameters {
		parameters[name] = value
	}
	maps.Copy(parameters, object{
		"script": c.Script.Path, "script_type": "PYTHON", "command_timeout": strconv.Itoa(c.TimeoutSeconds),
		"service_package_folder": c.Instance.PackageDir(), "package_list": string(packages),
		"mpack_definition_snapshot": c.Instance.Software.Key, "mpack_execution_id": c.executionID(),
	})
	maps.Copy(command, object{
		"commandType": "STATUS_COMMAND", "role": script.Role, "componentName": script.Role, "serviceName": script.Service,
		"clusterName": c.Instance.Cluster, "clusterId": strconv.Itoa(number(c.Instance.Cluster)),
		"hostname": script.Hostname, "public_hostname": script.Hostname, "localComponents": localComponents(hosts, script.Hostname),
		"commandParams": parameters, "roleParams": object{"component_category": script.Category},
		"clusterLevelParams": cluster, "ambariLevelParams": server, "hostLevelParams": host,
		"agentLevelParams":   object{"hostname": script.Hostname, "public_hostname": script.Hostname, "agentCacheDir": filepath.Dir(c.Instance.Software.Home)},
		"serviceLevelParams": object{"service_package_folder": c.Instance.PackageDir()}, "componentLevelParams": object{},
	})
	c.addTask(command, parameters, host)
	return json.MarshalIndent(command, "", "  ")
}

// addTask adds what a run of STATUS lacks.
func (c Call) addTask(command, parameters, host object) {
	name := c.Script.Command
	switch name {
	case metainfo.Status:
		return
	case metainfo.ServiceCheck:
		command["role"] = metainfo.CheckRole(c.Instance.Script.Service)
	case metainfo.Install, metainfo.Start, metainfo.Stop:
	default:
		parameters["custom_command"], host["custom_command"], name = name, name, "CUSTOM_COMMAND"
	}
	// A task's ID is its operation's, a dash, and its step's.
	request := number(c.Task[:max(strings.LastIndexByte(c.Task, '-'), 0)])
	maps.Copy(command, object{
		"commandType": "EXECUTION_COMMAND", "roleCommand": name,
		"taskId": number(c.Task), "requestId": request, "commandId": fmt.Sprintf("%d-0", request),
	})
}

func (c Call) readFiles() (command object, hosts map[string][]string, err error) {
	config, final := render.Config{}, map[string][]string{}
	for _, file := range c.Files {
		switch name, isConfig := render.ConfigTypeOf(file.Path); {
		case isConfig:
			config[name], err = render.ReadConfig(file.Content)
		case file.Path == render.HostsFile:
			err = json.Unmarshal(file.Content, &hosts)
		case file.Path == render.FinalFile:
			err = json.Unmarshal(file.Content, &final)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read %s: %w", file.Path, err)
		}
	}
	attributes := object{}
	for name := range config {
		flags := object{}
		for _, key := range final[name] {
			flags[key] = "true"
		}
		attributes[name] = object{"final": flags}
	}
	return object{"configurations": config, "configurationAttributes": attributes, "configuration_attributes": attributes, "clusterHostInfo": hosts}, hosts, nil
}

func localComponents(hosts map[string][]string, own string) []string {
	local := []string{}
	for _, key := range slices.Sorted(maps.Keys(hosts)) {
		if role, lists := metainfo.RoleOf(key); lists && slices.Contains(hosts[key], own) {
			local = append(local, role)
		}
	}
	return local
}

func (c Call) executionID() string {
	if c.Task == "" {
		return uuid.NewString()
	}
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(c.Task+" "+c.Script.Command)).String()
}

// number stands for an ID where Ambari has an integer.
func number(id string) int { return int(crc32.ChecksumIEEE([]byte(id)) >> 1) }
