package hadoop

import (
	"context"
	"net/http"
)

// ResourceManager is the web interface of a ResourceManager.
type ResourceManager struct {
	// Address is its host:port.
	Address string
}

// Application is a job that YARN knows of.
type Application struct {
	ID, Name, State, FinalStatus string
	// StartedTime is in Unix milliseconds.
	StartedTime int64
}

// ResourceManagerIn finds the active one of the ResourceManagers in YARN's discovery record.
func ResourceManagerIn(ctx context.Context, record map[string]string) (ResourceManager, error) {
	addresses, err := siteValues(record["yarn-site.xml"], "yarn.resourcemanager.webapp.address")
	if err != nil {
		return ResourceManager{}, err
	}
	return activeResourceManager(ctx, addresses)
}

func activeResourceManager(ctx context.Context, addresses []string) (ResourceManager, error) {
	address, err := findActive(ctx, "ResourceManager", addresses, func(ctx context.Context, address string) (bool, error) {
		var answer struct{ ClusterInfo struct{ HAState string } }
		err := fetch(ctx, http.MethodGet, origin(address)+"/ws/v1/cluster/info", &answer)
		return answer.ClusterInfo.HAState == "ACTIVE", err
	})
	return ResourceManager{Address: address}, err
}

// Nodes lists the running NodeManagers.
func (r ResourceManager) Nodes(ctx context.Context) ([]Node, error) {
	var answer struct {
		Nodes struct{ Node oneOrMany[Node] }
	}
	err := fetch(ctx, http.MethodGet, origin(r.Address)+"/ws/v1/cluster/nodes?states=RUNNING", &answer)
	return answer.Nodes.Node, err
}

// Applications lists the jobs that the ResourceManager remembers.
func (r ResourceManager) Applications(ctx context.Context) ([]Application, error) {
	var answer struct{ Apps struct{ App []Application } }
	err := fetch(ctx, http.MethodGet, origin(r.Address)+"/ws/v1/cluster/apps", &answer)
	return answer.Apps.App, err
}
