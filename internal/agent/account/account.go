// Package account finds and creates the users that services run as.
package account

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// unassignedID stands for a user that does not exist yet. No file belongs to it.
const unassignedID = 1<<31 - 2

var (
	errUnknown = errors.New("there is no such user")
	validName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.@-]*$`)
	creating   sync.Mutex
)

// Account is a user of this host.
type Account struct {
	Name     string
	UID, GID int
	Groups   []uint32
}

// Self returns the account that this process runs as.
func Self() Account {
	self := Account{Name: Name(os.Geteuid()), UID: os.Geteuid(), GID: os.Getegid()}
	groups, _ := os.Getgroups()
	for _, group := range groups {
		self.Groups = append(self.Groups, uint32(group))
	}
	return self
}

// Name returns the name of a user, or the number when it has none.
func Name(uid int) string {
	if found, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return found.Username
	}
	return strconv.Itoa(uid)
}

// Credential returns what makes a child process run as the account, with its groups
// and no others. It is nil when no change is needed.
func (a Account) Credential() *syscall.Credential {
	if a.UID == os.Geteuid() {
		return nil
	}
	return &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID), Groups: a.Groups}
}

// Lookup finds an existing user.
func Lookup(name string) (Account, error) {
	if !validName.MatchString(name) {
		return Account{}, fmt.Errorf("cannot use %q as the name of a user", name)
	}
	ids, err := localIDs(name)
	if err != nil {
		ids, err = directoryIDs(name)
	}
	if err != nil {
		return Account{}, fmt.Errorf("cannot find the user %s: %w", name, err)
	}
	numbers := make([]uint32, len(ids))
	for i, id := range ids {
		number, err := strconv.ParseUint(id, 10, 32)
		if err != nil {
			return Account{}, fmt.Errorf("cannot read the IDs of the user %s: %w", name, err)
		}
		numbers[i] = uint32(number)
	}
	return Account{Name: name, UID: int(numbers[0]), GID: int(numbers[1]), Groups: numbers[2:]}, nil
}

// localIDs returns the user's ID, the primary group's, and then those of all groups.
func localIDs(name string) ([]string, error) {
	found, err := user.Lookup(name)
	if err != nil {
		return nil, err
	}
	groups, err := found.GroupIds()
	return append([]string{found.Uid, found.Gid}, groups...), err
}

// directoryIDs is localIDs for users in LDAP and the like, whom a static binary cannot see.
func directoryIDs(name string) ([]string, error) {
	var ids []string
	for _, flag := range []string{"-u", "-g", "-G"} {
		output, err := exec.Command("id", flag, name).Output()
		if err != nil || len(strings.Fields(string(output))) == 0 {
			return nil, errUnknown
		}
		ids = append(ids, strings.Fields(string(output))...)
	}
	return ids, nil
}

// Expect is like Lookup, but describes an unknown user as Ensure would leave it:
// owning nothing, and in no existing group. The empty name means Self.
func Expect(name string) (Account, error) {
	if name == "" {
		return Self(), nil
	}
	found, err := Lookup(name)
	if errors.Is(err, errUnknown) {
		return Account{Name: name, UID: unassignedID, GID: unassignedID}, nil
	}
	return found, err
}

// Ensure finds a user, and creates it as a system user if there is none.
func Ensure(ctx context.Context, name string) (Account, error) {
	creating.Lock()
	defer creating.Unlock()
	// Another program may hold the lock on the user database, or be adding the same user.
	return backoff.Retry(ctx, func() (Account, error) {
		found, err := Lookup(name)
		if !errors.Is(err, errUnknown) {
			return found, backoff.Permanent(err)
		}
		if err := create(name); err != nil {
			return Account{}, err
		}
		return Lookup(name)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxTries(10))
}

func create(name string) error {
	arguments := []string{"--system", "--no-create-home", "--home-dir", "/nonexistent", "--shell", "/usr/sbin/nologin"}
	if _, err := user.LookupGroup(name); err == nil {
		arguments = append(arguments, "--gid", name)
	} else {
		arguments = append(arguments, "--user-group")
	}
	return administer("useradd", append(arguments, name)...)
}
