package db

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// rowsPerStatement saves round trips to PostgreSQL, and stays low because the time
	// SQLite takes to parse a statement is quadratic in its placeholders.
	rowsPerStatement = 10
	// yieldTime is long enough for a writer that waits for SQLite's lock to find it free.
	yieldTime = 25 * time.Millisecond
)

// InsertRows runs a statement whose %s stands for the list of rows, a few rows at a time.
func InsertRows(ctx context.Context, tx Querier, statement string, rows [][]any) error {
	text := func(chunk [][]any) string {
		tuples := make([]string, len(chunk))
		for i, row := range chunk {
			tuples[i] = tuple(i*len(row)+1, len(row))
		}
		return fmt.Sprintf(statement, strings.Join(tuples, ", "))
	}
	// Parsing a statement takes SQLite as long as running it.
	if preparer, can := tx.(*sql.Tx); can && len(rows) >= 2*rowsPerStatement {
		prepared, err := preparer.PrepareContext(ctx, text(rows[:rowsPerStatement]))
		if err != nil {
			return err
		}
		defer func() { _ = prepared.Close() }() // the transaction's end tells what matters
		for ; len(rows) >= rowsPerStatement; rows = rows[rowsPerStatement:] {
			if _, err := prepared.ExecContext(ctx, slices.Concat(rows[:rowsPerStatement]...)...); err != nil {
				return err
			}
		}
	}
	for chunk := range slices.Chunk(rows, rowsPerStatement) {
		if _, err := tx.ExecContext(ctx, text(chunk), slices.Concat(chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// tuple returns count placeholders in parentheses.
func tuple(first, count int) string {
	places := make([]string, count)
	for i := range places {
		places[i] = "$" + strconv.Itoa(first+i)
	}
	return "(" + strings.Join(places, ", ") + ")"
}

// Yield lets other writers in between two batches of work in the background.
func Yield(ctx context.Context) error {
	select {
	case <-time.After(yieldTime):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
