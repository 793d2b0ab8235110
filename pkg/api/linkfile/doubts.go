package linkfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file has what the reader says about a file that can be read in two ways.

// numberAfterComma matches a cut through a pair of numbers, such as a map's coordinates.
var numberAfterComma = regexp.MustCompile(`\d,-?\d[^,\s]*$`)

func (r *Reader) warn(format string, args ...any) {
	r.detected.Warnings = append(r.detected.Warnings, fmt.Sprintf(format, args...))
}

// rowWidth returns how wide a row may be. Rows that are all wider than their header may end in a spare
// delimiter, or may all have had their URL cut by a comma.
func (r *Reader) rowWidth(t *foreignTable, rows []headLine, delimiter byte) int {
	padded, next := paddedWidth(rows, delimiter), t.destination+1
	if padded <= t.width || delimiter != ',' || next == len(t.columns) {
		return max(padded, t.width)
	}
	takesText := !slices.Contains([]Field{FieldClicks, FieldCreatedAt, FieldExpiresAt}, t.columns[next].Field)
	if cells := splitLine(rows[0].text, delimiter); takesText && numberAfterComma.MatchString(cells[t.destination]+","+cells[next]) {
		return t.width
	}
	r.warn("the rows have more cells than the header, which is read as a spare comma at their end; " +
		"if it is a comma inside each URL instead, put the URLs in quotes")
	return padded
}

// warnOfLostCodes speaks up when the codes, which may be in print, could be in a column that wasn't understood.
func (r *Reader) warnOfLostCodes(columns []Column) {
	var ignored []string
	for _, column := range columns {
		switch column.Field {
		case FieldCode, FieldShortURL, FieldSecondURL:
			return
		case FieldIgnored:
			if column.Name != reasonColumn && column.Name != "" {
				ignored = append(ignored, quoted(column.Name))
			}
		}
	}
	if len(ignored) > 0 {
		r.warn("no column is known to hold codes, so every link gets a new key; "+
			"if one of %s does, rename it to shortcode or shorturl", strings.Join(ignored[:min(len(ignored), maxNamedColumns)], ", "))
	}
}

// maxNamedColumns keeps a warning short.
const maxNamedColumns = 10

// warnOfLostHeader speaks up when a list of URLs could be a table without its header.
func (r *Reader) warnOfLostHeader(lines []headLine) {
	for _, delimiter := range []byte(",;") {
		if paddedWidth(lines, delimiter) > 1 {
			r.warn("every line has a %q, which is read as part of its URL; if the file is a table, add a header such as url%cshortcode",
				string(delimiter), delimiter)
		}
	}
}
