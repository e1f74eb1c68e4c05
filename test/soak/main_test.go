package soak

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"howdah.dev/howdah/internal/cli"
	"howdah.dev/howdah/internal/demo"
)

const (
	insideVariable = "SOAK_INSIDE"
	// nobody is who the user becomes in the namespace: PostgreSQL refuses root, and an agent would act as it.
	nobody = 65534
)

// TestMain makes this binary three programs: howdah, the tests, and the parent that puts them in namespaces.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "howdah":
		os.Exit(cli.Main())
	case os.Getenv(insideVariable) != "":
		if err := raiseLoopback(); err != nil {
			log.Fatalf("cannot bring up the loopback interface: %v", err)
		}
		m.Run()
	default:
		status, err := runInside()
		if err = errors.Join(err, demo.KillOrphans()); err != nil {
			log.Fatal(err)
		}
		os.Exit(status)
	}
}

// runInside runs the tests, and meanwhile reaps what killed agents and servers leave behind, as init would.
func runInside() (status int, err error) {
	if err := demo.AdoptOrphans(); err != nil {
		return 0, err
	}
	runtime.LockOSThread() // Pdeathsig is sent when the thread ends
	tests := exec.Command("/proc/self/exe", os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := tests.Start(); err != nil {
		return 0, fmt.Errorf("cannot make a user namespace (on Ubuntu, see the sysctl kernel.apparmor_restrict_unprivileged_userns): %w", err)
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	go func() { _ = tests.Process.Signal(<-interrupts) }() // they may have ended
	for {
		var ending unix.WaitStatus
		switch id, err := unix.Wait4(-1, &ending, 0, nil); {
		case id == tests.Process.Pid && ending.Exited():
			return ending.ExitStatus(), nil
		case id == tests.Process.Pid:
			return 0, fmt.Errorf("the tests were ended by a signal: %v", ending.Signal())
		case err != nil && !errors.Is(err, unix.EINTR):
			return 0, err
		}
	}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	}
	return errors.Join(err, unix.Close(socket))
}
