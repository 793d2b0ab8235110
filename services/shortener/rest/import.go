package rest

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strconv"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/transfer"
	"ginnel/services/shortener/web"
)

// These routes take no deadline from the request: they last as long as their bytes keep moving.
func (s *server) transferRoutes() []route {
	return []route{
		{
			method: http.MethodPost, path: "/import", handle: s.importFile,
			query: []string{"dry_run", "date_order", "timezone", "domain", "account", "all_rows", "rejects"},
		},
		{method: http.MethodGet, path: "/export", handle: s.export, query: []string{"format", "account"}},
	}
}

func (s *server) importFile(r *request) error {
	options := api.ImportOptions{
		DateOrder: r.query.Get("date_order"), Timezone: r.query.Get("timezone"),
		Domain: r.query.Get("domain"), Account: r.query.Get("account"),
	}
	report := newImportStream(r)
	for name, value := range map[string]*bool{"dry_run": &options.DryRun, "all_rows": &report.allRows, "rejects": &report.rejects} {
		var err error
		if *value, err = strconv.ParseBool(r.query.Get(name)); err != nil && r.query.Has(name) {
			return link.Invalidf(name, "must be true or false")
		}
	}
	upload := transfer.Upload{Body: r.gin.Request.Body, Size: r.gin.Request.ContentLength}
	return report.finish(s.Transfer.Import(r.gin.Request.Context(), r.caller, upload, options, report.receiver()))
}

// importStream writes an import's report, one api.ImportEvent a line.
type importStream struct {
	request          *request
	allRows, rejects bool
	out              *bufio.Writer
	encoder          *json.Encoder
	started          bool
}

func newImportStream(r *request) *importStream {
	out := bufio.NewWriter(r.gin.Writer)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return &importStream{request: r, out: out, encoder: encoder}
}

func (s *importStream) receiver() transfer.ImportReport {
	report := transfer.ImportReport{
		Row: func(row api.ImportRow) error {
			if !s.allRows && row.Outcome != api.ImportRefused && len(row.Warnings) == 0 {
				return nil
			}
			return s.send(api.ImportEvent{Row: new(row)})
		},
		// These lines also keep a proxy from taking a long import for a dead server.
		Progress: func(progress api.ImportSummary) error { return s.sendNow(api.ImportEvent{Progress: &progress}) },
	}
	if s.rejects {
		report.Rejects = s
	}
	return report
}

// Write sends part of the file of refused records.
func (s *importStream) Write(part []byte) (int, error) {
	return len(part), s.send(api.ImportEvent{Rejects: part})
}

func (s *importStream) send(event api.ImportEvent) error {
	if !s.started {
		s.started = true
		s.request.gin.Header("Content-Type", api.LinesContentType)
		s.request.gin.Header("X-Accel-Buffering", "no")
	}
	return clientLeft(s.encoder.Encode(event))
}

func (s *importStream) sendNow(event api.ImportEvent) error {
	if err := s.send(event); err != nil {
		return err
	}
	if err := s.out.Flush(); err != nil {
		return clientLeft(err)
	}
	s.request.gin.Writer.Flush()
	return nil
}

// finish returns an error only if there is still time to answer with a status.
func (s *importStream) finish(summary api.ImportSummary, err error) error {
	last := api.ImportEvent{Summary: &summary}
	if err != nil {
		if !s.started {
			return err
		}
		web.Note(s.request.gin, err)
		last = api.ImportEvent{Error: new(web.Problem(err))}
	}
	_ = s.sendNow(last) // A client that has left can't be told.
	return nil
}

func clientLeft(err error) error {
	if err == nil {
		return nil
	}
	return link.Wrap(link.ErrUnavailable, "the client stopped reading", err)
}
