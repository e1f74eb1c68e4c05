package dbtest

// Private is a PostgreSQL server that nobody shares, so that it can be made to fail.
type Private struct{ server *postgres }

// StartPrivate returns once the server answers. It ends with this process at the latest.
func StartPrivate() (Private, error) {
	server, err := startPostgres()
	return Private{server}, err
}

// Location returns the URL of its database, which is empty at first.
func (p Private) Location() string { return p.server.location("postgres") }

// Crash ends the server without a checkpoint, calls meanwhile, and returns once the server answers again.
func (p Private) Crash(meanwhile func()) error {
	p.server.down()
	meanwhile()
	return p.server.up()
}

// Stop ends the server, and removes its files.
func (p Private) Stop() error { return p.server.stop() }
