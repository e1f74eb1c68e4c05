package account

import (
	"fmt"
	"os/exec"
	"strings"
)

// EnsureForScripts creates the missing ones among the groups and users that a pack's scripts count on.
// Scripts use su and home directories, so such a user has a shell and a home. It gets the first group.
func EnsureForScripts(groups, users []string) error {
	creating.Lock()
	defer creating.Unlock()
	for _, group := range groups {
		if !validName.MatchString(group) {
			return fmt.Errorf("cannot use %q as the name of a group", group)
		}
		if exec.Command("getent", "group", group).Run() != nil {
			if err := administer("groupadd", "--system", group); err != nil {
				return err
			}
		}
	}
	for _, name := range users {
		found, err := Expect(name)
		if err == nil && found.UID == unassignedID {
			arguments := []string{"--system", "--create-home", "--shell", "/bin/bash"}
			if len(groups) > 0 {
				arguments = append(arguments, "--gid", groups[0], "--groups", strings.Join(groups, ","))
			}
			err = administer("useradd", append(arguments, name)...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// administer takes no context: a useradd that is killed can leave the database half written.
// The last argument is what it creates.
func administer(tool string, arguments ...string) error {
	program, err := exec.LookPath(tool)
	if err != nil {
		program = "/usr/sbin/" + tool
	}
	if output, err := exec.Command(program, arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot create the %s %s with %s: %w: %s",
			strings.TrimSuffix(tool, "add"), arguments[len(arguments)-1], tool, err, strings.TrimSpace(string(output)))
	}
	return nil
}
