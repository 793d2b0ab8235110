package web

import (
	"context"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"ginnel/pkg/domain/link"
)

// Stream sends a download for as long as its bytes keep moving, and for HEAD never starts it. It returns an error
// only if there is still time to answer with a status.
func Stream(c *gin.Context, write func(context.Context, io.Writer) error) error {
	if c.Request.Method == http.MethodHead {
		return nil
	}
	err := write(c.Request.Context(), toClient{c.Writer})
	if err != nil && c.Writer.Written() {
		BreakOff(c, err)
		return nil
	} else if err != nil {
		c.Header("Content-Type", "")
		c.Header("Content-Disposition", "")
	}
	return err
}

type toClient struct{ io.Writer }

func (w toClient) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	return n, ClientLeft(err)
}

// ClientLeft marks any error in writing an answer as no fault of ours.
func ClientLeft(err error) error {
	if err == nil {
		return nil
	}
	return link.Wrap(link.ErrUnavailable, "the client stopped reading", err)
}

// brokenOff is the context key of an answer that failed after it had begun.
type brokenOff struct{}

// BreakOff ends an answer that has begun by breaking the connection, so that no client takes the part for the whole.
func BreakOff(c *gin.Context, err error) {
	Note(c, err)
	c.Set(brokenOff{}, true)
	c.Abort()
}

// breakIfAsked comes first, so that the request is logged and nothing recovers from its panic.
func breakIfAsked(c *gin.Context) {
	if c.Next(); c.GetBool(brokenOff{}) {
		panic(http.ErrAbortHandler)
	}
}
