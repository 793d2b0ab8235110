package linkfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxHeadLines is how many lines with text are searched for a header.
const maxHeadLines = 50

var (
	jsonStart = regexp.MustCompile(`^(\{\s*("|\}|$)|\[\s*([{"\]]|$))`)
	// wordAfterPath matches a URL and a word, as in a table that has lost its header.
	wordAfterPath = regexp.MustCompile(`^[^?#,;]*[,;]\pL`)
)

// headLine is one of the first lines with text.
type headLine struct {
	text       string
	start, end int // in the window; end includes the line end
}

func headLines(window []byte) []headLine {
	var lines []headLine
	for start := 0; start < len(window) && len(lines) < maxHeadLines; {
		line, size := firstLine(window[start:])
		if text := string(line); trim(text) != "" {
			lines = append(lines, headLine{strings.TrimPrefix(text, byteOrderMark), start, start + size})
		}
		start += size
	}
	return lines
}

// detect chooses r.format from the start of the file, and consumes any header.
func (r *Reader) detect() error {
	window, err := r.src.window()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	lines := headLines(window)
	if len(lines) > 0 && strings.Contains(lines[0].text, "\x00") { // valid in UTF-8, but not in text
		r.src.advance(lines[0].start)
		return r.src.notText()
	}
	content := slices.DeleteFunc(slices.Clone(lines), func(l headLine) bool { return isComment(trim(l.text)) })
	words := newVocabulary()
	if len(content) > 0 && jsonStart.MatchString(trim(content[0].text)) {
		r.src.advance(content[0].start)
		return r.openJSON(content, words)
	}
	if at, delimiter := findHeader(lines, words); at >= 0 {
		r.src.advance(lines[at].end)
		return r.openTable(lines[at:], delimiter, words)
	}
	return r.openList(content)
}

func (r *Reader) openJSON(lines []headLine, words vocabulary) error {
	first := trim(lines[0].text)
	firstIsBroken := first[0] == '{' && !isJSON(first) && !strings.ContainsAny(first[len(first)-1:], "[{")
	objects := &objectReader{words: words, known: map[string]meaning{}, columns: &r.detected.Columns}
	switch {
	case isLinkObject(first) && member(first, versionName) != "":
		return r.openExportLines()
	case isLinkObject(first), firstIsBroken && len(lines) > 1 && isLinkObject(trim(lines[1].text)):
		r.detected.Format, r.format = JSONLines, jsonLines{r.src, objects}
	default:
		r.detected.Format, r.format = JSON, &jsonDocument{src: r.src, objects: objects, warn: r.warn}
	}
	return nil
}

// findHeader returns the line and delimiter that name a destination and most other fields, or -1.
func findHeader(lines []headLine, words vocabulary) (at int, delimiter byte) {
	at, best := -1, 0
	for i, line := range lines {
		if text := strings.TrimLeft(line.text, `" `); strings.HasPrefix(text, "http") && looksLikeURL(text) {
			break
		}
		for _, candidate := range []byte(",;\t|") {
			if score := headerScore(splitLine(line.text, candidate), words); score > best {
				at, delimiter, best = i, candidate, score
			}
		}
	}
	return at, delimiter
}

func headerScore(cells []string, words vocabulary) int {
	fields := map[Field]bool{}
	for _, cell := range cells {
		if strings.Contains(cell, "://") {
			return 0
		}
		fields[words.lookUp(cell).field] = true
	}
	if delete(fields, FieldIgnored); !fields[FieldDestination] {
		return 0
	}
	return len(fields)
}

func (r *Reader) openTable(lines []headLine, delimiter byte, words vocabulary) error {
	r.header = lines[0].text
	header := splitLine(r.header, delimiter)
	width := len(header)
	if width == 1 {
		r.detected.Format, r.format = List, list{r.src}
		return nil
	}
	for i := range header {
		header[i] = trim(header[i])
	}
	for header[len(header)-1] == "" {
		header = header[:len(header)-1]
	}
	if r.src.disarmed = slices.ContainsFunc(header, func(name string) bool { return fold(name) == fold(reasonColumn) }); r.src.disarmed {
		r.header = rearm(r.header)
	}
	r.detected.Format, r.detected.Delimiter = CSV, string(delimiter)
	if delimiter == '\t' {
		r.detected.Format = TSV
	}
	t := &table{src: r.src, splitter: splitter{delimiter: delimiter}, header: header}
	if at := slices.IndexFunc(header, isVersionColumn); at >= 0 {
		return r.openExportTable(t, at)
	}
	columns := mapColumns(header, words)
	r.detected.Columns = columns
	foreign := &foreignTable{
		table: t, columns: columns, width: width,
		destination: slices.IndexFunc(columns, func(c Column) bool { return c.Field == FieldDestination }),
	}
	if header[0] != reasonColumn { // rejected rows may all have been cut in the same way
		foreign.width = r.rowWidth(foreign, lines[1:], delimiter)
	}
	r.warnOfLostCodes(columns)
	r.format = foreign
	return nil
}

// paddedWidth returns the width of the first rows if there are several and they agree, or else 0.
func paddedWidth(lines []headLine, delimiter byte) int {
	if len(lines) < 2 {
		return 0
	}
	width := len(splitLine(lines[0].text, delimiter))
	if slices.ContainsFunc(lines, func(l headLine) bool { return len(splitLine(l.text, delimiter)) != width }) {
		return 0
	}
	return width
}

func (r *Reader) openList(lines []headLine) error {
	if len(lines) == 0 {
		return fmt.Errorf("%w: it is empty", ErrUnreadable)
	}
	if len(lines[0].text) > MaxRecordBytes {
		return fmt.Errorf("%w: its first line: %s", ErrUnreadable, oversize())
	}
	urls, withWords := 0, 0
	for _, line := range lines {
		if text := strings.Trim(trim(line.text), `"`); looksLikeURL(text) {
			urls++
			if !strings.HasPrefix(trim(line.text), `"`) && wordAfterPath.MatchString(text) {
				withWords++
			}
		}
	}
	first := trim(lines[0].text)
	unknownHeader := !looksLikeURL(strings.Trim(first, `"`)) && strings.ContainsAny(first, ",;\t|")
	if urls == 0 || unknownHeader || urls > 1 && withWords == urls {
		return fmt.Errorf("%w: no header names a destination column, such as url, long_url, destination or target, "+
			"and it is not plainly a list of URLs; add or rename the header (the file starts with %s)", ErrUnreadable, quoted(first))
	}
	r.warnOfLostHeader(lines)
	r.detected.Format, r.format = List, list{r.src}
	return nil
}
