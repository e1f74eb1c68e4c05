package ambari

import (
	"slices"
	"strings"
	"sync"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
)

// cluster is one as a call has found it.
type cluster struct {
	*call
	client.Cluster
	// definitions are those of its services.
	definitions []*pack.Service
	instances   []instance

	saved   func() (savedFile, error)
	hosts   func() ([]host, error)
	configs func() ([]*configType, error)
}

// savedFile is the newest version of a cluster's file.
type savedFile struct {
	*spec.File
	source  []byte
	version int64
}

func (c *call) clusters() collection {
	return collection{
		list: func() (found []*resource, _ error) {
			all, err := c.howdah.Clusters(c.ctx)
			for _, status := range all {
				cl, err := c.clusterOf(status)
				if err != nil {
					return nil, err
				}
				found = append(found, cl.resource())
			}
			return found, err
		},
		find: func(name string) (*resource, error) {
			cl, err := c.cluster(name)
			if err != nil {
				return nil, err
			}
			return cl.resource(), nil
		},
	}
}

// cluster also finds one that is still being installed, which Howdah has not recorded yet, so that its request can be followed.
func (c *call) cluster(name string) (*cluster, error) {
	status, err := c.howdah.Cluster(c.ctx, blueprint.ClusterName(name))
	if client.IsNotFound(err) {
		var requests []entry
		status = client.Cluster{Name: blueprint.ClusterName(name)}
		if requests, err = c.entries(c.ctx, kindRequest, status.Name); err == nil && len(requests) == 0 {
			err = notFound("Cluster not found, clusterName=%s", name)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.clusterOf(status)
}

func (c *call) clusterOf(status client.Cluster) (*cluster, error) {
	cl := &cluster{call: c, Cluster: status}
	cl.saved, cl.hosts, cl.configs = sync.OnceValues(cl.loadFile), sync.OnceValues(cl.loadHosts), sync.OnceValues(cl.loadConfigs)
	view, err := c.Store.Effective(c.ctx, c.DB)
	if err != nil {
		return nil, err
	}
	for _, service := range status.Services {
		// A service runs on after its pack has been disabled.
		definition := &pack.Service{Name: service.Name}
		if _, inEffect := view.Entry(status.Stack.String(), service.Name); inEffect {
			if definition, err = view.Definition(c.ctx, status.Stack.String(), service.Name); err != nil {
				return nil, err
			}
		}
		cl.definitions = append(cl.definitions, definition)
		for _, one := range service.Instances {
			cl.instances = append(cl.instances, instance{one, definition})
		}
	}
	return cl, nil
}

func (cl *cluster) recorded() bool { return cl.ID != 0 }

func (cl *cluster) loadFile() (savedFile, error) {
	file, err := cl.howdah.ClusterFile(cl.ctx, cl.Name, 0)
	return savedFile{spec.Parse(file.Content), file.Content, file.Version.Number}, err
}

// save makes the next version, and applies nothing. In Ambari too, a change waits for a restart.
func (cl *cluster) save(base savedFile, source []byte, secrets map[string]string, note string) (client.SaveResult, error) {
	return cl.howdah.SaveClusterFile(cl.ctx, cl.Name, client.SaveFileRequest{Base: base.version, File: source, Secrets: secrets, Note: note})
}

func (cl *cluster) hrefOf(parts ...string) string {
	return cl.href(slices.Concat([]string{"clusters", cl.Name}, parts)...)
}

func (cl *cluster) resource() *resource {
	provisioning, hosts := "INSTALLED", map[string]bool{}
	if cl.AppliedVersion == 0 {
		provisioning = "INIT"
	}
	for _, one := range cl.instances {
		hosts[one.Host] = true
	}
	return &resource{
		id: cl.Name, href: cl.hrefOf(),
		keys: map[string]any{"Clusters/cluster_name": cl.Name, "Clusters/version": strings.Replace(cl.Stack.String(), "/", "-", 1)},
		properties: map[string]any{
			"Clusters/cluster_id": cl.ID, "Clusters/provisioning_state": provisioning, "Clusters/security_type": "NONE",
			"Clusters/total_hosts": len(hosts), "Clusters/desired_configs": lazy(cl.desiredConfigs),
		},
		children: map[string]collection{
			"services": cl.services(), "components": cl.components(cl.instances), "host_components": listed(cl.instances, cl.hostComponent),
			"hosts": cl.hostCollection(), "requests": cl.requests(), "configurations": {list: cl.configurations}, "config_groups": {list: cl.groupResources},
		},
	}
}
