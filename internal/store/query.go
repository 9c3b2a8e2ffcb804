package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// querier is the readers' pool or a write transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// collect returns one T for each row. columns lists where a row's values go.
func collect[T any](from querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var row, zero T
	all, targets := []T{}, columns(&row)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all, row = append(all, row), zero
	}
	return all, rows.Err()
}

// first returns the first row, or ErrNotFound.
func first[T any](from querier, columns func(*T) []any, query string, args ...any) (T, error) {
	all, err := collect(from, columns, query, args...)
	if err == nil && len(all) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		var zero T
		return zero, err
	}
	return all[0], nil
}

// optional takes the results of first, for a row that need not exist.
func optional[T any](row T, err error) (_ T, found bool, _ error) {
	if errors.Is(err, ErrNotFound) {
		return row, false, nil
	}
	return row, err == nil, err
}

// scalar is the columns of a row with one plain value.
func scalar[T any](value *T) []any { return []any{value} }

// jsonColumn reads and writes a value as JSON text. A nil pointer is NULL.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

// Value implements driver.Valuer.
func (c jsonColumn[T]) Value() (driver.Value, error) {
	if c.value == nil {
		return nil, nil
	}
	text, err := json.Marshal(c.value)
	return string(text), err
}

// Scan implements sql.Scanner.
func (c jsonColumn[T]) Scan(source any) error {
	switch text := source.(type) {
	case nil:
		return nil
	case string:
		return json.Unmarshal([]byte(text), c.value)
	}
	return fmt.Errorf("expected JSON text, found %T", source)
}

// timeColumn reads Unix milliseconds. NULL is the zero time.
type timeColumn struct{ value *time.Time }

// Scan implements sql.Scanner.
func (c timeColumn) Scan(source any) error {
	var millis sql.NullInt64
	if err := millis.Scan(source); err != nil || !millis.Valid {
		return err
	}
	*c.value = time.UnixMilli(millis.Int64).UTC()
	return nil
}
