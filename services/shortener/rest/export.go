package rest

import (
	"fmt"

	"ginnel/pkg/api"
	"ginnel/services/shortener/web"
)

func (s *server) export(r *request) error {
	ctx := r.gin.Request.Context()
	export, err := s.Transfer.OpenExport(ctx, r.caller, api.ExportOptions{Format: r.query.Get("format"), Account: r.query.Get("account")})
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
	web.BreakOff(r.gin, err)
	return nil
}

// download tells a client that has left from a fault of ours.
type download struct{ request *request }

func (d download) Write(data []byte) (int, error) {
	n, err := d.request.gin.Writer.Write(data)
	return n, clientLeft(err)
}
