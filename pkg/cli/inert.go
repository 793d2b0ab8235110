package cli

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lineLayout is the control characters that only lay text out.
const lineLayout = "\n\t"

// escapeControls spells out the characters that would drive a terminal or reorder what it shows, except the
// kept ones. It writes them as JSON does, so JSON keeps its meaning.
func escapeControls(text, kept string) string {
	var escaped strings.Builder
	for i, r := range text {
		controls := unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
		endsLine := r == '\r' && strings.HasPrefix(text[i+1:], "\n") && strings.Contains(kept, "\n")
		if controls && !endsLine && !strings.ContainsRune(kept, r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// inertWriter passes text on through escapeControls.
type inertWriter struct {
	to io.Writer
	// held is the start of a character or of a line end, which the next write completes.
	held []byte
}

func (w *inertWriter) Write(data []byte) (int, error) {
	w.held = append(w.held, data...)
	whole := 0
	for rest := w.held; utf8.FullRune(rest) && string(rest) != "\r"; rest = w.held[whole:] {
		_, size := utf8.DecodeRune(rest)
		whole += size
	}
	text := escapeControls(string(w.held[:whole]), lineLayout)
	w.held = append(w.held[:0], w.held[whole:]...)
	if _, err := io.WriteString(w.to, text); err != nil {
		return 0, err
	}
	return len(data), nil
}

// verbatim returns a writer that changes no byte.
func verbatim(out io.Writer) io.Writer {
	if inert, ok := out.(*inertWriter); ok {
		return inert.to
	}
	return out
}
