package shortener

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

// imported is the whole report of an import.
type imported struct {
	t       *testing.T
	rows    []api.ImportRow
	rejects string
	summary api.ImportSummary
	stopped *api.Problem
}

// importFile holds each line of the report to the OpenAPI document.
func (c client) importFile(query, file string) imported {
	c.t.Helper()
	report := imported{t: c.t}
	for line := range bytes.Lines(c.call("POST /import?all_rows=true&rejects=true"+query, file).is(200).Body.Bytes()) {
		var event api.ImportEvent
		var loose any
		if err := errors.Join(json.Unmarshal(line, &event), json.Unmarshal(line, &loose)); err != nil {
			c.t.Fatal(err)
		}
		if err := document().Components.Schemas["ImportEvent"].Value.VisitJSON(loose); err != nil {
			c.t.Fatalf("%s departs from the OpenAPI document: %.400v", line, err)
		}
		report.rejects, report.stopped = report.rejects+string(event.Rejects), event.Error
		switch {
		case event.Row != nil:
			report.rows = append(report.rows, *event.Row)
		case event.Progress != nil:
			report.summary = *event.Progress
		case event.Summary != nil:
			equal(c.t, "the summary beside the last progress", *event.Summary, report.summary)
		}
	}
	return report
}

func (r imported) counts(created, unchanged, refused int64) imported {
	r.t.Helper()
	if s := r.summary; s.Created != created || s.Unchanged != unchanged || s.Refused != refused || r.stopped != nil {
		r.t.Fatalf("got %d created, %d unchanged, %d refused and %v; want %d, %d, %d\n%.2000s",
			s.Created, s.Unchanged, s.Refused, r.stopped, created, unchanged, refused, fmt.Sprintf("%+v", r.rows))
	}
	return r
}

// says checks that a line's reason or warnings have the text.
func (r imported) says(line int, text string) imported {
	r.t.Helper()
	var said []string
	for _, row := range r.rows {
		if row.Line == line {
			said = append(append(said, row.Reason), row.Warnings...)
		}
	}
	if !strings.Contains(strings.Join(said, "\n"), text) {
		r.t.Errorf("line %d says %q, want %q", line, said, text)
	}
	return r
}

func (r imported) key(row int) string {
	return r.rows[row].ShortURL[strings.LastIndex(r.rows[row].ShortURL, "/")+1:]
}

// rehearse checks that a dry run writes nothing and foretells the real one, which it returns.
func (c client) rehearse(query, file string) imported {
	c.t.Helper()
	before := c.with(adminKey).export("")
	dry := c.importFile("&dry_run=true"+query, file)
	equal(c.t, "the install after a dry run", c.with(adminKey).export(""), before)
	done := c.importFile(query, file)
	dry.summary.DryRun = false
	equal(c.t, "the dry run's rows", dry.rows, done.rows)
	equal(c.t, "the dry run's summary", dry.summary, done.summary)
	return done
}

func (c client) export(query string) string {
	c.t.Helper()
	return c.call("GET /export"+query, "").is(200).Body.String()
}

func (c client) stored(key string) link.Link {
	c.t.Helper()
	return must(c.options.Store.Get(c.t.Context(), link.Ref{Key: link.Key(key)}, link.AtHome))
}

func numberedRows(n int) string {
	var file strings.Builder
	file.WriteString("key,url\n")
	for i := range n {
		code := fmt.Sprintf("k%d", i)
		if i%2 == 0 {
			code = ""
		}
		fmt.Fprintf(&file, "%s,https://example.com/%d\n", code, i%10)
	}
	return file.String()
}

func TestABrokenUploadStoresNothing(t *testing.T) {
	c := start(t)
	body := io.MultiReader(strings.NewReader(numberedRows(50_000)), iotest.ErrReader(io.ErrUnexpectedEOF))
	request := httptest.NewRequest(http.MethodPost, api.Prefix+"/import", body)
	request.Header.Set("Authorization", "Bearer "+adminKey)
	a := answer{t, httptest.NewRecorder()}
	c.service.Handler().ServeHTTP(a, request)
	a.fails(400, "nothing was imported")
	equal(t, "links", c.keys(""), nil)
}

// failingTotals fails from its second call on.
type failingTotals struct{ calls int }

func (f *failingTotals) Totals(_ context.Context, ids []link.ID) ([]int64, error) {
	if f.calls++; f.calls > 1 {
		return nil, link.ErrUnavailable
	}
	return make([]int64, len(ids)), nil
}

func TestAnExportThatFailsBreaksItsDownload(t *testing.T) {
	c := start(t, func(o *Options) { o.Totals = &failingTotals{} })
	c.importFile("", numberedRows(600)).counts(600, 0, 0)
	server := httptest.NewServer(c.service.Handler())
	defer server.Close()
	request := must(http.NewRequest(http.MethodGet, server.URL+api.Prefix+"/export", nil))
	request.Header.Set("Authorization", "Bearer "+adminKey)
	response, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("read %d bytes and %v, want a broken download", len(body), err)
	}
	c.call("GET /export", "").fails(503, "try again")
}

func TestTransfersCheckTheirRequests(t *testing.T) {
	admin := start(t)
	c, file := admin.newAccount(`{"name":"a"}`), "https://example.com/\n"
	for query, detail := range map[string]string{
		"dry_run=perhaps": "dry_run", "date_order=ymd": "date_order", "timezone=Mars/Olympus": "timezone",
		"domain=elsewhere.test": "domain", "account=1": "account",
	} {
		c.call("POST /import?"+query, file).fails(400, detail)
	}
	c.call("POST /import", "").fails(400, "empty")
	c.call("POST /import", strings.Repeat("a", 20<<20)).fails(400, "256 KiB")
	c.call("GET /export?format=xml", "").fails(400, "format")
	c.call("POST /import?account="+admin.account.String(), file).fails(404, "no such account")
	c.call("GET /export?account="+admin.account.String(), "").fails(404, "no such account")
	admin.newAccount(`{"name":"r","scopes":["read"]}`).call("POST /import", file).fails(403, "write scope")
	admin.newAccount(`{"name":"w","scopes":["write"]}`).call("GET /export", "").fails(403, "read scope")
}
