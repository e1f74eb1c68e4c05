package db

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// IsFull reports whether a statement failed because the database's disk has no room.
func IsFull(err error) bool {
	const diskFull = "53100"
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused {
		return refusal.Code == diskFull
	}
	refusal, refused := errors.AsType[*sqlite.Error](err)
	return refused && refusal.Code() == sqlite3.SQLITE_FULL
}
