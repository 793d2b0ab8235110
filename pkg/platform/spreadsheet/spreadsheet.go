// Package spreadsheet keeps the cells of a CSV file text when a spreadsheet opens it.
package spreadsheet

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	mark = "'"
	// riskyStarts begin a formula (also in full width), an error value, or our own mark.
	riskyStarts = "=+-@＝＋－＠#" + mark
)

// Escape puts an apostrophe before a value that a spreadsheet would run as a formula or turn into a
// number, a date or a truth value, and before one that starts with an apostrophe. Use it on users'
// text, not on counts. The CSV writer still has to quote the result.
func Escape(value string) string {
	if value == "" {
		return ""
	}
	first, _ := utf8.DecodeRuneInString(value)
	hidden := unicode.IsSpace(first) || !unicode.IsGraphic(first) // may conceal a formula start
	if hidden || strings.ContainsRune(riskyStarts, first) || isTruthValue(value) || isNumberOrDate(value) {
		return mark + value
	}
	return value
}

// Unescape returns the value that Escape was given.
func Unescape(cell string) string {
	return strings.TrimPrefix(cell, mark)
}

func isTruthValue(value string) bool {
	value = strings.TrimSpace(value)
	return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

// isNumberOrDate errs towards yes: the value has a digit, and no word that a number or date lacks.
func isNumberOrDate(value string) bool {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !isNumberOrDateWord(strings.ToLower(word)) {
			return false
		}
	}
	return strings.ContainsFunc(value, unicode.IsDigit)
}

func isNumberOrDateWord(word string) bool {
	switch word {
	case "e", "t", "z", "a", "p", "am", "pm", "年", "月", "日":
		return true
	}
	const months = " january february march april may june july august september october november december"
	return len(word) >= 3 && strings.Contains(months, " "+word)
}
