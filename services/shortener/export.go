package shortener

import (
	"context"
	"fmt"
	"net/http"

	"ginnel/pkg/api"
	"ginnel/pkg/web"
)

func (s *Service) export(r *request) error {
	ctx := r.gin.Request.Context()
	export, err := s.rules.OpenExport(ctx, r.caller, api.ExportOptions{Format: r.query.Get("format"), Account: r.query.Get("account")})
	if err != nil {
		return err
	}
	defer export.Close()
	r.gin.Header("Content-Type", export.ContentType())
	r.gin.Header("Content-Disposition", fmt.Sprintf("attachment; filename=%q", export.FileName()))
	if err = export.Stream(ctx, download{r}); err == nil {
		return nil
	}
	if !r.gin.Writer.Written() {
		r.gin.Header("Content-Type", "")
		r.gin.Header("Content-Disposition", "")
		return err
	}
	web.Note(r.gin, err)
	*ctx.Value(brokenKey{}).(*bool) = true
	return nil
}

// download tells a client that has left from a fault of ours.
type download struct{ request *request }

func (d download) Write(data []byte) (int, error) {
	n, err := d.request.gin.Writer.Write(data)
	return n, clientLeft(err)
}

type brokenKey struct{}

// breakable lets a handler that has begun its answer break the connection, so that no client takes the part for
// the whole. It stands outside the engine, which would recover from the panic.
func breakable(engine http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var broken bool
		engine.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), brokenKey{}, &broken)))
		if broken {
			panic(http.ErrAbortHandler)
		}
	})
}
