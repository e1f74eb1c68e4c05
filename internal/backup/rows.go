package backup

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
)

func lastingTables(ctx context.Context, schema int64) ([]db.Table, error) {
	tables, err := db.Tables(ctx, schema)
	return slices.DeleteFunc(tables, func(t db.Table) bool { return slices.Contains(transient, t.Name) }), err
}

func memberOf(t db.Table) string { return tablesDir + t.Name + ".jsonl" }

// newRow returns the names of a table's columns, and a pointer for each that both SQL and JSON can fill and read.
func newRow(t db.Table) (names []string, row []any, err error) {
	for _, column := range t.Columns {
		var cell any
		switch column.Type {
		case "TEXT":
			cell = new(*string)
		case "BIGINT":
			cell = new(*int64)
		case "BOOLEAN":
			cell = new(*bool)
		case "BYTEA":
			cell = new(*[]byte)
		default:
			return nil, nil, fmt.Errorf("its column %s has the type %s, which a backup cannot hold", column.Name, column.Type)
		}
		names, row = append(names, column.Name), append(row, cell)
	}
	return names, row, nil
}

func quoted(names ...string) string { return `"` + strings.Join(names, `", "`) + `"` }

func dump(ctx context.Context, snapshot db.Querier, t db.Table, to io.Writer) error {
	names, row, err := newRow(t)
	if err != nil {
		return err
	}
	lines := json.NewEncoder(to)
	if err := lines.Encode(names); err != nil {
		return err
	}
	rows, err := snapshot.QueryContext(ctx, `SELECT `+quoted(names...)+` FROM `+quoted(t.Name))
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err tells what matters
	for rows.Next() {
		if err := rows.Scan(row...); err != nil {
			return err
		}
		for _, cell := range row {
			if bytes, is := cell.(**[]byte); is && *bytes != nil && **bytes == nil {
				**bytes = []byte{} // empty, and not NULL
			}
		}
		if err := lines.Encode(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func load(ctx context.Context, tx *sql.Tx, t db.Table, from io.Reader) error {
	names, row, err := newRow(t)
	if err != nil {
		return err
	}
	lines := json.NewDecoder(from)
	var header []string
	if err := lines.Decode(&header); err != nil {
		return err
	} else if !slices.Equal(header, names) {
		return fmt.Errorf("it has the columns %q, and not %q", header, names)
	}
	places := make([]string, len(names))
	for i := range places {
		places[i] = fmt.Sprint("$", i+1)
	}
	insert, err := tx.PrepareContext(ctx, `INSERT INTO `+quoted(t.Name)+` (`+quoted(names...)+`) VALUES (`+strings.Join(places, ", ")+`)`)
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }() // the commit tells what matters
	for line := 2; ; line++ {
		values, err := readRow(lines, row)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			_, err = insert.ExecContext(ctx, values...)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func readRow(lines *json.Decoder, row []any) (values []any, err error) {
	var cells []json.RawMessage
	if err := lines.Decode(&cells); err != nil {
		return nil, err
	} else if len(cells) != len(row) {
		return nil, fmt.Errorf("it has %d values for %d columns", len(cells), len(row))
	}
	for i, cell := range cells {
		if err := json.Unmarshal(cell, row[i]); err != nil {
			return nil, err
		}
		value, err := driver.DefaultParameterConverter.ConvertValue(row[i]) // follows the pointers
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
