package lint

import (
	"fmt"
	"regexp"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/yamlfile"
)

// inConf matches the path of one of an instance's own files.
var inConf = regexp.MustCompile(`^\{\{\s*\.Dirs\.Conf\s*\}\}/([^{]+)$`)

// checkProgram finds a script that a host would refuse to run. A rare hook, such as
// leave, would otherwise show that only years after the deployment.
func (c collector) checkProgram(at yamlfile.Place, command []string) {
	if _, known := c.service.Components[c.component]; !known || len(command) == 0 {
		return
	}
	match := inConf.FindStringSubmatch(command[0])
	if match == nil {
		return
	}
	if file, declared := c.service.FilesOf(c.component)[match[1]]; declared && !file.Executable {
		c.add(Mistake{pack.ServiceFile, at.At(0).Line(), fmt.Sprintf("cannot run %s: give that file `executable: true`", match[1])})
	}
}
