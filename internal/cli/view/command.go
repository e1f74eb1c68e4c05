package view

import "howdah.dev/howdah/client"

// Commands prints what can be asked of a service, with each command's parameters.
func (p Printer) Commands(commands []client.Command) {
	if len(commands) == 0 {
		p.Line("The service has no commands.")
	}
	for _, command := range commands {
		if len(command.Hosts) == 0 {
			p.Line("%s: %s, which no host here can run", command.Name, command.Title)
		} else {
			p.Line("%s: %s, on %s", command.Name, command.Title, hostList(command.Hosts))
		}
		for _, parameter := range command.Parameters {
			need := "optional"
			if parameter.Required {
				need = "required"
			}
			p.Line("    %s=VALUE (%s)  %s", parameter.Name, need, oneLine(parameter.Description))
		}
		if needed := command.Confirmation; needed != nil {
			p.Line("    Needs --confirm %s: %s", needed.Name, needed.Reason)
		}
	}
}
