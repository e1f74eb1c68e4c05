package render

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"howdah.dev/howdah/internal/pack"
)

func (c *Context) declaredPort(name string) (port pack.Port, number int, err error) {
	port, found := c.r.Service.Components[c.Component].Ports[name]
	if !found {
		return port, 0, fmt.Errorf("%s has no port %q", c.Component, name)
	}
	number, err = c.Int(port.Setting)
	return port, number, err
}

// addressesOf returns where a port is reached, and the IP that it binds.
func (c *Context) addressesOf(port pack.Port) (address, ip string) {
	if port.Internal {
		return c.Host.InternalAddress, c.Host.InternalIP
	}
	return c.Host.Address, c.Host.IP
}

// Port returns the number of one of the component's ports. In the record, that is the front's.
func (c *Context) Port(name string) (int, error) {
	port, number, err := c.declaredPort(name)
	if err != nil || port.Internal {
		return number, err
	}
	return cmp.Or(c.r.published.Ports[name], number), nil
}

// Endpoint returns the host:port at which others reach one of the component's ports.
func (c *Context) Endpoint(name string) (string, error) {
	number, err := c.Port(name)
	if err != nil {
		return "", err
	}
	address, _ := c.addressesOf(c.r.Service.Components[c.Component].Ports[name])
	return net.JoinHostPort(address, cmp.Or(c.PortStandIns[name], strconv.Itoa(number))), nil
}

// Bind returns the ip:port on which one of the component's ports listens.
func (c *Context) Bind(name string) (string, error) {
	port, number, err := c.declaredPort(name)
	if err != nil {
		return "", err
	}
	_, ip := c.addressesOf(port)
	return net.JoinHostPort(ip, cmp.Or(c.PortStandIns[name], strconv.Itoa(number))), nil
}

// Endpoints returns the Endpoint of each of a component's instances. Behind a front they have only one.
func (c *Context) Endpoints(component, port string) ([]string, error) {
	return c.distinct(component, "port "+port, func(peer *Context) (string, error) { return peer.Endpoint(port) })
}

// Addresses returns the address of each of a component's instances. Behind a front they have only one.
func (c *Context) Addresses(component string) ([]string, error) {
	return c.distinct(component, "address", func(peer *Context) (string, error) { return peer.Host.Address, nil })
}

// distinct lists something of each of a component's instances, without repeats.
func (c *Context) distinct(component, what string, of func(*Context) (string, error)) ([]string, error) {
	key := [2]string{component, what}
	list, known := c.r.lists[key]
	peers, err := c.Peers(component)
	if known || err != nil {
		return list, err
	}
	seen := map[string]bool{}
	for _, peer := range peers {
		item, err := of(peer)
		if err != nil {
			return nil, err
		}
		if !seen[item] {
			seen[item], list = true, append(list, item)
		}
	}
	c.r.lists[key] = list
	return list, nil
}
