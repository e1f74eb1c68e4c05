package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The annotation that holds a worker's Place, and the file in which its pod sees that.
const (
	AnnotationPlace = "howdah.dev/place"
	PlaceFile       = "place"
)

// AddressStandIn is written in a plan of workers where each needs its own address.
const AddressStandIn = "HOWDAH-OWN-ADDRESS"

// PortStandIn is the same for the number of a port.
func PortStandIn(name string) string { return "HOWDAH-OWN-" + name + "-PORT" }

// Place is where a worker is published, which is known only once its pod has a node. A worker
// waits for it, so the controller can first tell the masters its rack. It lasts as long as the pod.
type Place struct {
	Address string           `json:"address"`
	Ports   map[string]int32 `json:"ports"`
	Rack    string           `json:"rack"`
}

func (r *Runner) readPlace() (place Place, err error) {
	text, err := os.ReadFile(filepath.Join(r.OwnDir, PlaceFile))
	if err == nil && len(text) == 0 {
		return place, errors.New("the controller has yet to give it its address and rack")
	}
	if err == nil {
		err = json.Unmarshal(text, &place)
	}
	if err != nil {
		return place, fmt.Errorf("cannot read the annotation %s: %w", AnnotationPlace, err)
	}
	return place, nil
}

func (p Place) fill(text string) string {
	if p.Address == "" {
		return text
	}
	for name, number := range p.Ports {
		text = strings.ReplaceAll(text, PortStandIn(name), strconv.Itoa(int(number)))
	}
	return strings.ReplaceAll(text, AddressStandIn, p.Address)
}
