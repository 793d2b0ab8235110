package shortener

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"ginnel/pkg/api"
	"ginnel/pkg/link"
	"ginnel/pkg/scratch"
	"ginnel/pkg/web"
	"ginnel/services/shortener/core"
)

// These routes take no deadline from the request: they last as long as their bytes keep moving.
func (s *Service) transferRoutes() []route {
	return []route{
		{
			method: http.MethodPost, path: "/import", handle: s.importFile,
			query: []string{"dry_run", "date_order", "timezone", "domain", "account", "all_rows", "rejects"},
		},
		{method: http.MethodGet, path: "/export", handle: s.export, query: []string{"format", "account"}},
	}
}

// importFile receives the whole file before it answers. Many clients and proxies read no answer until they have
// sent everything, or stop sending once they have one. It also means that a broken upload stores nothing.
func (s *Service) importFile(r *request) error {
	ctx := r.gin.Request.Context()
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
	if err := r.caller.Require(link.ScopeWrite); err != nil {
		return err
	}
	leave, err := s.uploads.Enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	file, err := scratch.Create(s.scratchDir)
	if err != nil {
		return noRoom(err)
	}
	defer file.Close()
	body := &upload{from: r.gin.Request, to: file}
	if err := s.rules.CheckImport(ctx, r.caller, body, options); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, body); err != nil {
		return err
	}
	summary, err := s.rules.Import(ctx, r.caller, io.NewSectionReader(file, 0, body.bytes), options, report.receiver())
	return report.finish(summary, err)
}

func noRoom(cause error) error {
	return link.Wrap(link.ErrUnavailable, "the server has no room on its disk for the file", cause)
}

// upload keeps a copy of a request's body as that is read.
type upload struct {
	from  *http.Request
	to    io.Writer
	bytes int64
}

func (u *upload) Read(into []byte) (int, error) {
	n, err := u.from.Body.Read(into)
	if u.bytes += int64(n); max(u.bytes, u.from.ContentLength) > api.MaxImportBytes {
		message := fmt.Sprintf("is over the limit of %d GiB; split the file", api.MaxImportBytes>>30)
		return 0, &link.Error{Kind: link.ErrTooLarge, Field: "body", Message: message}
	}
	if _, err := u.to.Write(into[:n]); err != nil {
		return 0, noRoom(err)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	message := "was cut off, so nothing was imported"
	if errors.Is(err, os.ErrDeadlineExceeded) {
		message = "arrived too slowly, so nothing was imported"
	}
	return n, &link.Error{Kind: link.ErrInvalid, Field: "body", Message: message, Cause: err}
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

func (s *importStream) receiver() core.ImportReport {
	report := core.ImportReport{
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
