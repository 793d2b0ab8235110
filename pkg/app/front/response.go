package front

import (
	"context"
	"io"
	"net"
	"net/http"

	"github.com/valyala/fasthttp"
)

// bufferBytes is the longest answer that is sent whole, with its length, and the most that a longer one holds.
const bufferBytes = 64 << 10

// response is the http.ResponseWriter of an exchange.
type response struct {
	to     *fasthttp.Response
	header http.Header
	isHead bool
	cancel context.CancelFunc
	// pause returns once client is set, or with false if the headers couldn't be sent.
	pause  func(struct{}) bool
	client io.Writer

	status  int
	buffer  []byte
	written int64
	err     error
}

func (r *response) Header() http.Header { return r.header }

// WriteHeader ignores interim statuses: fasthttp sends 100 Continue by itself.
func (r *response) WriteHeader(status int) {
	if r.status != 0 || status < http.StatusOK {
		return
	}
	r.status = status
	r.to.SetStatusCode(status)
	for name, values := range r.header {
		for _, value := range values {
			r.to.Header.Add(name, value)
		}
	}
}

func (r *response) allowsBody() bool {
	return r.status != http.StatusNoContent && r.status != http.StatusNotModified
}

func (r *response) Write(data []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	if !r.allowsBody() {
		return 0, http.ErrBodyNotAllowed
	}
	if r.written == 0 && r.client == nil && len(data) > 0 && r.header["Content-Type"] == nil {
		r.to.Header.SetContentType(http.DetectContentType(data))
	}
	switch {
	case r.isHead || r.err != nil:
	case len(r.buffer)+len(data) <= bufferBytes:
		r.buffer = append(r.buffer, data...)
	default:
		r.Flush()
		r.send(data)
	}
	if r.err != nil {
		return 0, r.err
	}
	r.written += int64(len(data))
	return len(data), nil
}

// Flush is FlushError for callers that know only http.Flusher.
func (r *response) Flush() { _ = r.FlushError() }

// FlushError sends the headers and all that has been written.
func (r *response) FlushError() error {
	r.WriteHeader(http.StatusOK)
	if r.isHead || !r.allowsBody() || r.err != nil {
		return r.err
	}
	if r.client == nil && !r.pause(struct{}{}) {
		r.lose(net.ErrClosed)
	}
	r.send(r.buffer)
	r.buffer = r.buffer[:0]
	return r.err
}

// EnableFullDuplex has nothing to do: a handler can always go on reading after it has written.
func (*response) EnableFullDuplex() error { return nil }

func (r *response) send(data []byte) {
	if r.err != nil || len(data) == 0 {
		return
	}
	if _, err := r.client.Write(data); err != nil {
		r.lose(err)
	}
}

func (r *response) lose(err error) {
	r.err = err
	r.cancel()
}

// sendWhole ends an answer that was never flushed.
func (r *response) sendWhole() {
	r.WriteHeader(http.StatusOK)
	if r.isHead && r.written > 0 {
		r.to.Header.SetContentLength(int(r.written))
	}
	r.to.SetBodyRaw(r.buffer)
}
