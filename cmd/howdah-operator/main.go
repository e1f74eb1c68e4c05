// Command howdah-operator is Howdah's Kubernetes controller and its CSI node plugin.
package main

import (
	"os"

	"howdah.dev/howdah/internal/kube/operator"
)

func main() { os.Exit(operator.Main()) }
