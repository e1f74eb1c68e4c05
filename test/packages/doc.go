// Package packages tests what `make dist` builds, by installing it on a Debian that boots
// a real systemd and has no route out. `make e2e-packages` runs it.
package packages
