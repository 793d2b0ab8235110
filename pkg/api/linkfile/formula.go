package linkfile

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// disarmedNote does for a list of rejected lines what reasonColumn does for a table: it says to undo disarm.
const disarmedNote = "# The apostrophes before formulas are removed on import."

// formulaStart matches the start of a cell, by any delimiter that a spreadsheet may assume, and then a formula's
// first character with any apostrophes before it. It works on a record's text, since a broken one has no sure cells.
var formulaStart = regexp.MustCompile(`((?:^|[,;|\t\r\n])[\s"]*)('*)([=+\-@＝＋－＠])`)

// disarm puts an apostrophe before each formula in a record. It also adds one wherever rearm would take one away.
func disarm(record string, delimiter byte) string {
	cells := splitter{delimiter: delimiter}
	if _, err := cells.scan([]byte(record)); err != nil {
		cells.spans = nil
	}
	var out strings.Builder
	done := 0
	for _, match := range formulaStart.FindAllStringSubmatchIndex(record, -1) {
		start, marks, formula := match[0], match[4], match[6]
		for len(cells.spans) > 0 && cells.spans[0].end <= start {
			cells.spans = cells.spans[1:]
		}
		insideQuotes := len(cells.spans) > 0 && cells.spans[0].quoted && cells.spans[0].start <= start &&
			strings.TrimSpace(record[cells.spans[0].start:marks]) != ""
		// A URL is left as it is if it can be, such as a map's with ",-0.12", since the file may lose its mark when it is corrected.
		startsCell := strings.Trim(record[:marks], " \"") == "" || strings.ContainsAny(record[start:marks], string(delimiter)+"\r\n")
		mayRun := record[formula] == '=' || record[formula] >= utf8.RuneSelf || strings.ContainsAny(record[formula:], "(|")
		if marks < formula || (!insideQuotes && (startsCell || mayRun)) {
			out.WriteString(record[done:marks] + "'")
			done = marks
		}
	}
	return out.String() + record[done:]
}

// rearm undoes disarm.
func rearm(record string) string {
	return formulaStart.ReplaceAllStringFunc(record, func(match string) string { return strings.Replace(match, "'", "", 1) })
}
