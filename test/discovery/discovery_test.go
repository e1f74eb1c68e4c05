package discovery

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/rig"
)

const (
	firstPort, secondPort = "21812", "21813"
	ledgerConfirmation    = "delete:infra/ledger"

	shopFile = `name: shop
hosts: [h2]
claims:
  orders: {znode: infra/zookeeper}
services:
  consumer: {uses: {zookeeper: orders}}
`
	ownConsumer = "  consumer: {uses: {zookeeper: ledger}}\n"
	ownClaim    = "claims:\n  ledger: {znode: zookeeper}\n"
)

// infraFile has ZooKeeper as its last service, so that more can follow.
func infraFile(port, listenerClass string, more ...string) string {
	return fmt.Sprintf(`name: infra
hosts: [h1]
services:
  zookeeper:
    listenerClass: %s
    config:
      zoo.cfg: {clientPort: %s}
      zookeeper-env: {quorum_port: 21814, election_port: 21815, java_options: "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"}
`, listenerClass, port) + strings.Join(more, "")
}

func decode[T any](r *rig.Rig, args ...string) (answer T) {
	r.Must(json.Unmarshal([]byte(r.Howdah(append(args, "--json")...).Succeeds().Stdout), &answer))
	return answer
}

func record(r *rig.Rig, name string) map[string]string {
	return decode[client.Record](r, "discovery", "get", name)
}

func recordAt(ip, port, chroot string) map[string]string {
	return map[string]string{"ZOOKEEPER": ip + ":" + port + chroot, "ZOOKEEPER_HOSTS": ip, "ZOOKEEPER_PORT": port, "ZOOKEEPER_CHROOT": chroot}
}

func stale(r *rig.Rig, cluster string) (services []string) {
	for _, service := range decode[client.Cluster](r, "status", cluster).Services {
		if slices.ContainsFunc(service.Instances, func(instance client.Instance) bool { return instance.Stale }) {
			services = append(services, service.Name)
		}
	}
	return services
}

func connect(r *rig.Rig, addresses ...string) *zk.Conn {
	conn, _, err := zk.Connect(addresses, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	r.Must(err)
	return conn
}

// tree lists every node but ZooKeeper's own, as a client without a chroot sees them.
func tree(r *rig.Rig, address string) []string {
	conn := connect(r, address)
	defer conn.Close()
	nodes := []string{"/"}
	for i := 0; i < len(nodes); i++ {
		children, _, err := conn.Children(nodes[i])
		r.Must(err)
		for _, name := range children {
			if node := path.Join(nodes[i], name); node != "/zookeeper" {
				nodes = append(nodes, node)
			}
		}
	}
	return slices.Sorted(slices.Values(nodes[1:]))
}

func TestConsumersShareAZooKeeperAndFollowIt(t *testing.T) {
	r := rig.New(t)
	external := r.NewIP()
	h1, h2 := r.Join("h1", "--external-address", external), r.Join("h2")
	enableConsumer(r)
	const internal = "cluster-internal"
	var ledger, orders string

	r.Step("each consumer has a path of its own", func(*testing.T) {
		r.Apply(infraFile(firstPort, internal, ownConsumer, ownClaim)).Succeeds()
		r.Apply(shopFile).Succeeds()
		ledger, orders = record(r, "infra/ledger")["ZOOKEEPER_CHROOT"], record(r, "shop/orders")["ZOOKEEPER_CHROOT"]
		r.Equal("the record of the claim", record(r, "shop/orders"), recordAt(h1.IP, firstPort, orders))
		r.Equal("what infra's consumer sees", awaitReport(r, h1), h1.IP+":"+firstPort+" has infra-0000000000")
		r.Equal("what shop's consumer sees", awaitReport(r, h2), h1.IP+":"+firstPort+" has shop-0000000000")
		r.Equal("all nodes", tree(r, h1.IP+":"+firstPort), slices.Sorted(slices.Values([]string{
			ledger, ledger + "/infra-0000000000", ledger + "/infra-0000000000/below",
			orders, orders + "/shop-0000000000", orders + "/shop-0000000000/below",
		})))
	})

	r.Step("consumers follow to another port", func(*testing.T) {
		r.Equal("stale before", stale(r, "shop"), []string(nil))
		r.Apply(infraFile(secondPort, internal, ownConsumer, ownClaim)).Succeeds()
		for name, chroot := range map[string]string{"infra/zookeeper": "/", "infra/ledger": ledger, "shop/orders": orders} {
			r.Equal("the record "+name, record(r, name), recordAt(h1.IP, secondPort, chroot))
		}
		r.Equal("what infra's consumer sees", awaitReport(r, h1), h1.IP+":"+secondPort+" has infra-0000000000 infra-0000000001")
		r.Equal("stale in infra and in shop", [][]string{stale(r, "infra"), stale(r, "shop")}, [][]string{nil, {"consumer"}})

		r.Howdah("apply", "shop", "--yes").Succeeds()
		r.Equal("what shop's consumer sees", awaitReport(r, h2), h1.IP+":"+secondPort+" has shop-0000000000 shop-0000000001")
		r.Equal("stale after", stale(r, "shop"), []string(nil))
		r.Equal("shop's file", r.Howdah("export", "shop").Succeeds().Stdout, shopFile)
	})

	r.Step("deleting a claim removes its subtree and nothing else", func(*testing.T) {
		before := tree(r, h1.IP+":"+secondPort)
		file := infraFile(secondPort, internal)
		var confirm []string
		for _, needed := range decode[client.Plan](r, "plan", "--file", r.Write("cluster.yaml", file)).Confirmations {
			if needed.Name != ledgerConfirmation {
				confirm = append(confirm, "--confirm", needed.Name)
			}
		}
		refusal := r.Apply(file, confirm...).Says(ledger, ledgerConfirmation)
		r.Equal("it fails unconfirmed", refusal.Status != 0, true)
		r.Equal("the nodes after that", tree(r, h1.IP+":"+secondPort), before)

		r.Apply(file, append(confirm, "--confirm", ledgerConfirmation)...).Succeeds()
		others := slices.DeleteFunc(before, func(node string) bool { return strings.HasPrefix(node, ledger) })
		r.Equal("the nodes left", tree(r, h1.IP+":"+secondPort), others)
		r.Equal("the record is gone", r.Howdah("discovery", "get", "infra/ledger").Status != 0, true)
	})

	r.Step("an external class binds and publishes only that address", func(*testing.T) {
		r.Apply(infraFile(secondPort, "external-unstable")).Succeeds()
		r.Equal("the provider's record", record(r, "infra/zookeeper"), recordAt(external, secondPort, "/"))
		r.Equal("the claim's record", record(r, "shop/orders"), recordAt(external, secondPort, orders))
		_, err := ask(h1.IP, secondPort, "srvr")
		r.Equal("the internal address refuses", errors.Is(err, syscall.ECONNREFUSED), true)

		r.Howdah("apply", "shop", "--yes").Succeeds()
		r.Equal("what shop's consumer sees", awaitReport(r, h2), external+":"+secondPort+" has shop-0000000000 shop-0000000001 shop-0000000002")
		r.Howdah("check", "infra").Succeeds()
	})
}
