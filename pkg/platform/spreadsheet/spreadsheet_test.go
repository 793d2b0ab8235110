package spreadsheet_test

import (
	"testing"

	"pgregory.net/rapid"

	"ginnel/pkg/platform/spreadsheet"
)

func TestEscapeMarksWhatASpreadsheetWouldChange(t *testing.T) {
	for _, value := range []string{
		"=1+1", "+x", "-x", "@SUM(A1)", "\t=x", "\r=x", " =x", "\ufeff=x", "＝x", "#N/A", "'", "'x",
		"007", "1e5", "1-2", "1/2", "12:30", "3 pm", "50%", "$5", "(5)", ".5", "MARCH1", "Sept-2", "TRUE", "false",
	} {
		if got := spreadsheet.Escape(value); got != "'"+value {
			t.Errorf("Escape(%q) = %q", value, got)
		}
	}
}

func TestEscapeLeavesPlainTextAlone(t *testing.T) {
	for _, value := range []string{"", "May", "3Qx7KpZ", "https://example.com/?a=1", "10 tips", "it's", "Café"} {
		if got := spreadsheet.Escape(value); got != value {
			t.Errorf("Escape(%q) = %q", value, got)
		}
	}
}

func TestUnescapeUndoesEscape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringMatching(`['=1e -]{0,4}`)).Draw(t, "value")
		if got := spreadsheet.Unescape(spreadsheet.Escape(value)); got != value {
			t.Fatalf("%q came back as %q", value, got)
		}
	})
}
