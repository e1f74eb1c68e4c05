package auth

import (
	"fmt"
	"testing"
)

func TestRolesAreBounded(t *testing.T) {
	roles := make([]string, 1000)
	for i := range roles {
		roles[i] = fmt.Sprint("operator:c", i)
	}
	_, err := ParseRoles(roles...)
	check(t, err)
	_, err = ParseRoles(append(roles, "viewer")...)
	wantError(t, err, ErrInvalid, "at most 1000 roles")
}
