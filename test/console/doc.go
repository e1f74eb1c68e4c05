// Package console tests the web console in Chromium, against the real server and agents.
package console
