// Package web is the HTTP plumbing that gin services share: errors, strict input, CORS, logs and metrics.
package web

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

// The kinds of error that only HTTP has.
const (
	errSlowBody link.ErrorKind = "slow body"
	errMethod   link.ErrorKind = "method not allowed"
)

// defaultRetryAfter is for an error that doesn't know how long it will last.
const defaultRetryAfter = time.Second

// answers is the one table from a kind of error to a status, a code and the detail of an error that has none.
var answers = map[link.ErrorKind]struct {
	status       int
	code, detail string
}{
	link.ErrInvalid:         {http.StatusBadRequest, "invalid", "the request is not valid"},
	link.ErrUnauthenticated: {http.StatusUnauthorized, "unauthenticated", "a valid API key is needed"},
	link.ErrForbidden:       {http.StatusForbidden, "forbidden", "this API key may not do that"},
	link.ErrNotFound:        {http.StatusNotFound, "not_found", "there is nothing here"},
	errMethod:               {http.StatusMethodNotAllowed, "method_not_allowed", "this path takes only the methods in the Allow header"},
	errSlowBody:             {http.StatusRequestTimeout, "timeout", "body: arrived too slowly"},
	link.ErrConflict:        {http.StatusConflict, "conflict", "the request conflicts with what is stored"},
	link.ErrStale:           {http.StatusPreconditionFailed, "stale", "there is a newer version"},
	link.ErrTooLarge:        {http.StatusRequestEntityTooLarge, "too_large", "the request is too large"},
	api.ErrKeyReused:        {http.StatusUnprocessableEntity, "idempotency_key_reused", "the key was used for another request"},
	link.ErrRateLimited:     {http.StatusTooManyRequests, "rate_limited", "too many requests"},
	link.ErrUnavailable:     {http.StatusServiceUnavailable, "unavailable", "the server can't do this now; try again"},
	link.ErrUncertain:       {http.StatusServiceUnavailable, "outcome_unknown", "the change may or may not have been made"},
	"":                      {http.StatusInternalServerError, "internal", "the server has a fault, which is in its log"},
}

// Problem returns what a client may see of an error.
func Problem(err error) api.Problem {
	kind := link.KindOf(err)
	if kind == "" && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)) {
		kind = link.ErrUnavailable
	}
	answer := cmp.Or(answers[kind], answers[""])
	problem := api.Problem{Type: "about:blank", Title: http.StatusText(answer.status), Status: answer.status, Detail: answer.detail, Code: answer.code}
	if known, ok := errors.AsType[*link.Error](err); ok && known.Message != "" {
		problem.Detail, problem.Field = known.Detail(), known.Field
	}
	return problem
}

// Fail ends a request with the error's problem document. The request log shows the whole of a server's error.
func Fail(c *gin.Context, err error) {
	problem := Refuse(c, err)
	write(c, problem.Status, api.ProblemContentType, problem)
}

// Refuse is Fail for a handler that writes the body in a form of its own.
func Refuse(c *gin.Context, err error) api.Problem {
	problem := Note(c, err)
	switch problem.Status {
	case http.StatusUnauthorized:
		c.Header("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		wait := defaultRetryAfter
		if known, ok := errors.AsType[*link.Error](err); ok {
			wait = max(wait, known.RetryAfter)
		}
		c.Header("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
	c.Abort()
	return problem
}

// Note returns an error's Problem, and adds the error to the request's line in the log if it is the server's.
// Only the last one is shown.
func Note(c *gin.Context, err error) api.Problem {
	problem := Problem(err)
	if problem.Status >= http.StatusInternalServerError {
		_ = c.Error(err)
	}
	return problem
}
