package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

func (p *program) println(words ...string) error {
	_, err := fmt.Fprintln(p.Out, strings.Join(words, " "))
	return err
}

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON, one object a line")
}

func printJSON[T any](out io.Writer, values ...T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// printTable aligns rows. No cell's text can start another cell or row.
func printTable(out io.Writer, rows ...[]string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escapeControls(cell, "")
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	return table.Flush()
}

// printList prints values as JSON lines, or as a table under a header.
func printList[T any](out io.Writer, asJSON bool, values []T, header []string, row func(T) []string) error {
	if asJSON {
		return printJSON(out, values...)
	}
	var rows [][]string
	if header != nil {
		rows = append(rows, header)
	}
	for _, value := range values {
		rows = append(rows, row(value))
	}
	return printTable(out, rows...)
}

// printPages prints every page of a list, under one header.
func printPages[T any](out io.Writer, asJSON bool, header []string, row func(T) []string, page func(api.Cursor) ([]T, api.Cursor, error)) error {
	for cursor := api.Cursor(""); ; header = nil {
		values, next, err := page(cursor)
		if err == nil {
			err = printList(out, asJSON, values, header, row)
		}
		if cursor = next; err != nil || cursor == "" {
			return err
		}
	}
}

// printSecret prints something new that holds a secret: as JSON, or as rows after a warning.
func printSecret[T any](p *program, asJSON bool, created T, warning string, rows ...[]string) error {
	if asJSON {
		return printJSON(p.Out, created)
	}
	fmt.Fprintln(p.Err, warning)
	return printTable(p.Out, rows...)
}

func joined[T ~string](values []T) string { return strings.Join(link.Texts(values), ", ") }

func timeOr(t *time.Time, unset string) string {
	if t == nil || t.IsZero() {
		return unset
	}
	return t.UTC().Format(time.RFC3339)
}
