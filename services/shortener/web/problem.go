// Package web is the HTTP plumbing that gin services share: errors, strict input, CORS, logs and metrics.
package web

import (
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

// answer is the one table from a kind of error to a status, a code and the detail of an error that has none.
func answer(kind link.ErrorKind) (status int, code, detail string) {
	switch kind {
	case link.ErrInvalid:
		return http.StatusBadRequest, "invalid", "the request is not valid"
	case link.ErrUnauthenticated:
		return http.StatusUnauthorized, "unauthenticated", "a valid API key is needed"
	case link.ErrForbidden:
		return http.StatusForbidden, "forbidden", "this API key may not do that"
	case link.ErrNotFound:
		return http.StatusNotFound, "not_found", "there is nothing here"
	case errMethod:
		return http.StatusMethodNotAllowed, "method_not_allowed", "this path takes only the methods in the Allow header"
	case errSlowBody:
		return http.StatusRequestTimeout, "timeout", "body: arrived too slowly"
	case link.ErrConflict:
		return http.StatusConflict, "conflict", "the request conflicts with what is stored"
	case link.ErrStale:
		return http.StatusPreconditionFailed, "stale", "there is a newer version"
	case link.ErrTooLarge:
		return http.StatusRequestEntityTooLarge, "too_large", "the request is too large"
	case api.ErrKeyReused:
		return http.StatusUnprocessableEntity, "idempotency_key_reused", "the key was used for another request"
	case link.ErrRateLimited:
		return http.StatusTooManyRequests, "rate_limited", "too many requests"
	case link.ErrUnavailable:
		return http.StatusServiceUnavailable, "unavailable", "the server can't do this now; try again"
	case link.ErrUncertain:
		return http.StatusServiceUnavailable, "outcome_unknown", "the change may or may not have been made"
	default:
		return http.StatusInternalServerError, "internal", "the server has a fault, which is in its log"
	}
}

// Problem returns what a client may see of an error.
func Problem(err error) api.Problem {
	kind := link.KindOf(err)
	if kind == "" && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)) {
		kind = link.ErrUnavailable
	}
	status, code, detail := answer(kind)
	problem := api.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail, Code: code}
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
	problem := Problem(err)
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
	Note(c, err)
	c.Abort()
	return problem
}

// Note adds an error to the request's line in the log if it is the server's. Only the last one is shown.
func Note(c *gin.Context, err error) {
	if Problem(err).Status >= http.StatusInternalServerError {
		_ = c.Error(err)
	}
}
