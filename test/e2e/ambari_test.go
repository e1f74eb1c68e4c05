//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"howdah.dev/howdah/test/e2e/lab"
)

const smallJVMs = `"configurations": [
	{"zookeeper-env": {"java_options": ` + smallJVM + `}}, {"hdfs-env": {"java_options": ` + smallJVM + `}}, {"yarn-env": {"java_options": ` + smallJVM + `}},
	{"hdfs-site": {"dfs.namenode.safemode.extension": 1000}}]`

// automation changes a cluster as a script written for Ambari does, with curl alone.
type automation struct {
	*lab.Lab
	// cluster is only for asking Hadoop itself.
	cluster *lab.Cluster
}

func TestBlueprint(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	l.Join("m1", "w1", "w2")
	a := automation{l, l.Cluster("name: lake")}

	l.Step("a blueprint creates a cluster with racks", a.create)
	l.Step("a start brings in the config that was set", a.stopConfigureStart)
	l.Step("a restart brings in a new rack", a.moveRack)
}

func (a automation) example(name string) string {
	content, err := os.ReadFile("examples/ambari/" + name)
	a.Must(err)
	return string(content)
}

func (a automation) get(path string, into any) {
	a.T.Helper()
	a.Must(json.Unmarshal([]byte(a.Curl("GET", path, "")), into))
}

// follow makes a call, and waits until the request that it starts has completed.
func (a automation) follow(method, path, body string) {
	a.T.Helper()
	var request struct {
		Requests struct {
			ID      int
			Status  string  `json:"request_status"`
			Percent float64 `json:"progress_percent"`
		}
	}
	a.Must(json.Unmarshal([]byte(a.Curl(method, path, body)), &request))
	followed := fmt.Sprint("/clusters/lake/requests/", request.Requests.ID)
	a.Await(followed+" to end", func() error {
		if a.get(followed, &request); request.Requests.Percent < 100 {
			return fmt.Errorf("it is %+v", request.Requests)
		}
		return nil
	})
	if request.Requests.Status != "COMPLETED" {
		a.T.Fatalf("the request is %s: %s", request.Requests.Status, a.Curl("GET", followed+"/tasks?Tasks/status=FAILED&fields=*", ""))
	}
}

func (a automation) servicesIn(state string) (names []string) {
	a.T.Helper()
	var services struct {
		Items []struct {
			ServiceInfo struct {
				Name string `json:"service_name"`
			}
		}
	}
	a.get("/clusters/lake/services?ServiceInfo/state="+state, &services)
	for _, service := range services.Items {
		names = append(names, service.ServiceInfo.Name)
	}
	return names
}

var ambariServices = []string{"HDFS", "MAPREDUCE2", "YARN", "ZOOKEEPER"}

func (a automation) create(*testing.T) {
	a.Curl("POST", "/blueprints/hadoop", a.example("blueprint.json"))
	a.follow("POST", "/clusters/lake", strings.NewReplacer("example.com", "lab.test", `"configurations": []`, smallJVMs).Replace(a.example("template.json")))
	a.Equal("the started services", a.servicesIn("STARTED"), ambariServices)
	a.cluster.HasRacks(lab.Racks{"w1": "/r1", "w2": "/r2"})
	a.Equal("a host group in a value", a.cluster.LiveSetting("m1.lab.test:50070", "hadoop.proxyuser.hue.hosts"), "m1.lab.test")

	a.follow("POST", "/clusters/lake/requests", `{"RequestInfo": {"command": "HDFS_SERVICE_CHECK"}, "Requests/resource_filters": [{"service_name": "HDFS"}]}`)
	a.Equal("the racks of a file", a.cluster.ReplicaRacks(checkedFile), []string{"/r1", "/r2"})
}

func (a automation) stopConfigureStart(*testing.T) {
	a.follow("PUT", "/clusters/lake/services", `{"RequestInfo": {"context": "Stop all"}, "Body": {"ServiceInfo": {"state": "INSTALLED"}}}`)
	a.Equal("the stopped services", a.servicesIn("INSTALLED"), ambariServices)

	var cluster struct {
		Clusters struct {
			Desired map[string]struct{ Tag string } `json:"desired_configs"`
		}
	}
	var read struct {
		Items []struct{ Properties map[string]string }
	}
	a.get("/clusters/lake?fields=Clusters/desired_configs", &cluster)
	a.get("/clusters/lake/configurations?type=hdfs-site&tag="+cluster.Clusters.Desired["hdfs-site"].Tag, &read)
	properties := read.Items[0].Properties
	a.Equal("a key that Howdah sets", properties["dfs.nameservices"], "lake")
	properties["dfs.namenode.handler.count"] = "17"
	written, err := json.Marshal(properties)
	a.Must(err)
	a.Curl("PUT", "/clusters/lake", `{"Clusters": {"desired_config": {"type": "hdfs-site", "tag": "version2", "properties": `+string(written)+`}}}`)

	a.follow("PUT", "/clusters/lake/services?ServiceInfo/state=INSTALLED", `{"ServiceInfo": {"state": "STARTED"}}`)
	a.Equal("the started services", a.servicesIn("STARTED"), ambariServices)
	a.Equal("the NameNode's handlers", a.cluster.LiveSetting("m1.lab.test:50070", "dfs.namenode.handler.count"), "17")
}

func (a automation) moveRack(*testing.T) {
	restarted := a.cluster.Restarts(func() {
		a.Curl("PUT", "/clusters/lake/hosts/w2.lab.test", `{"Hosts": {"rack_info": "/r3"}}`)
		a.follow("POST", "/clusters/lake/requests", `{"RequestInfo": {"command": "RESTART"},
			"Requests/resource_filters": [{"service_name": "HDFS", "component_name": "DATANODE", "hosts": "w2.lab.test"}]}`)
	})
	a.Equal("what restarted", restarted, []string{"hdfs/datanode@w2", "yarn/nodemanager@w2"})
	a.cluster.HasRacks(lab.Racks{"w1": "/r1", "w2": "/r3"})
}
