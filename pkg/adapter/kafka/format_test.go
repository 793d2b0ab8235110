package kafka

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ginnel/pkg/domain/link"
)

// format1 is what other people's consumers read.
const format1 = `{"format":1,"type":"url_expiring","at":"2026-03-01T12:00:00.001Z","link":{` +
	`"id":"07000000-0000-0000-0000-000000000000","domain":"go.example","key":"menü/2","kind":"alias",` +
	`"owner":"00000000-0000-0000-0000-000000000001","version":9007199254740993,"change":"url_updated",` +
	`"status":"active","url":"https://example.com/?a=1&b=%7e","title":"<b>\"Hi\"</b>","tags":["a","b"],` +
	`"metadata":{"z":1.50,"a":"<\u00e9>"},"imported_clicks":12,"controls":{"max_clicks":3,"password_hash":"$x"},` +
	`"created_at":"2026-03-01T12:00:00.002Z",` +
	`"updated_at":"2026-03-01T12:00:00.003Z","expires_at":"2026-03-01T12:00:00.004Z",` +
	`"deleted_at":"2026-03-01T12:00:00.005Z","erased_at":"2026-03-01T12:00:00.006Z",` +
	`"takedown":{"active":true,"at":"2026-03-01T12:00:00.007Z","reason":"phishing"}}}`

func TestFormat1IsPinned(t *testing.T) {
	at := func(ms int) time.Time { return time.Date(2026, 3, 1, 12, 0, 0, ms*1e6, time.UTC) }
	event := link.Event{Type: link.EventExpiring, At: at(1), Link: link.Link{
		Ref: link.Ref{Domain: "go.example", Key: "menü/2"}, ID: link.ID{7}, Owner: link.AdminAccountID(), Kind: link.KindAlias,
		URL: "https://example.com/?a=1&b=%7e", Title: `<b>"Hi"</b>`, Tags: []link.Tag{"a", "b"},
		Metadata: `{"z":1.50,"a":"<\u00e9>"}`, ImportedClicks: 12, Controls: link.Controls{MaxClicks: 3, Password: "$x"},
		Status: link.StatusActive, Version: 1<<53 + 1, Change: link.EventUpdated,
		CreatedAt: at(2), UpdatedAt: at(3), ExpiresAt: at(4), DeletedAt: at(5), ErasedAt: at(6),
		Takedown: link.Takedown{Active: true, At: at(7), Reason: "phishing"},
	}}
	for field, value := range reflect.ValueOf(event.Link).Fields() {
		// Spending a click makes no event.
		if value.IsZero() && field.Name != "SpentClicks" {
			t.Errorf("the format doesn't cover Link.%s", field.Name)
		}
	}
	if encoded, err := encodeEvent(event); err != nil || string(encoded) != format1 {
		t.Errorf("encoding: %v\n%s", err, cmp.Diff(format1, string(encoded)))
	}
	decoded, err := decodeEvent([]byte(strings.Replace(format1, `"link":{`, `"later":1,"link":{"later":[],`, 1)))
	if diff := cmp.Diff(event, decoded); err != nil || diff != "" {
		t.Errorf("decoding: %v\n%s", err, diff)
	}
}

func TestTheDocumentedExampleIsWhatIsSent(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/events.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := bytes.Cut(page, []byte("```json"))
	example, _, _ = bytes.Cut(example, []byte("```"))
	var want bytes.Buffer
	if err := json.Compact(&want, example); err != nil {
		t.Fatal(err)
	}
	event, err := decodeEvent(example)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := encodeEvent(event); err != nil || string(got) != want.String() {
		t.Errorf("%v\n%s", err, cmp.Diff(want.String(), string(got)))
	}
}

func TestDecodeRefusesWhatIsNotAnEvent(t *testing.T) {
	for _, data := range []string{
		"", "null", "[]", `{"format":1}`, format1[:50],
		strings.Replace(format1, `"format":1`, `"format":2`, 1),
		strings.Replace(format1, "?a=1", `\r\nSet-Cookie: a=1`, 1),
	} {
		if _, err := decodeEvent([]byte(data)); err == nil {
			t.Errorf("accepted %q", data)
		}
	}
}
