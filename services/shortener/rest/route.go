package rest

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/paging"
	"ginnel/services/shortener/web"
)

const (
	// maxBody holds the largest link with every character escaped.
	maxBody = 128 << 10
	// Deadlines start when the body has arrived. They leave time for a write to cross to another region.
	requestTimeout = 10 * time.Second
	heavyTimeout   = 30 * time.Second
)

// route is one operation of an API.
type route struct {
	method, path string
	handle       func(*request) error
	// query lists the parameters that it takes. Any other is refused.
	query []string
	// maxBody is in bytes. With 0 the body is left unread.
	maxBody int64
	// heavy marks an operation on many links. Few run at once, each for longer.
	heavy bool
}

// request is one that has passed the checks that all routes share.
type request struct {
	gin    *gin.Context
	ctx    context.Context
	caller identity.Caller
	query  url.Values
	body   []byte
}

// authenticator is a way to find out who is calling. It also applies the rate limits.
type authenticator func(*gin.Context) (identity.Caller, error)

// anyone admits a caller who has no rights.
func (s *server) anyone(c *gin.Context) (identity.Caller, error) {
	return identity.Caller{}, s.Access.LimitAnonymous(c.Request.Context(), web.ClientAddress(c.Request))
}

func (s *server) bearer(c *gin.Context) (identity.Caller, error) {
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		if _, err := s.anyone(c); err != nil {
			return identity.Caller{}, err
		}
		return identity.Caller{}, link.Errorf(link.ErrUnauthenticated, "send an API key in the header Authorization: Bearer KEY")
	}
	return s.Access.Authenticate(c.Request.Context(), identity.Token(token).Hash(), web.ClientAddress(c.Request))
}

func (s *server) mount(group *gin.RouterGroup, authenticate authenticator, routes []route) {
	for _, route := range routes {
		group.Handle(route.method, route.path, func(c *gin.Context) {
			if err := s.serve(c, authenticate, route); err != nil {
				web.Fail(c, err)
			}
		})
	}
}

func (s *server) serve(c *gin.Context, authenticate authenticator, route route) (err error) {
	r := &request{gin: c}
	if r.caller, err = authenticate(c); err != nil {
		return err
	}
	if r.query, err = web.ReadQuery(c.Request, route.query...); err != nil {
		return err
	}
	// The body comes first, so that a slow sender holds no place among the heavy requests.
	if route.maxBody > 0 {
		if r.body, err = web.ReadBody(c.Request, route.maxBody); err != nil {
			return err
		}
	}
	timeout := requestTimeout
	if route.heavy {
		leave, err := s.Heavy.Enter(c.Request.Context())
		if err != nil {
			return err
		}
		defer leave()
		timeout = heavyTimeout
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), timeout)
	defer cancel()
	r.ctx = ctx
	return route.handle(r)
}

// reply answers with the value, unless there is an error.
func reply[T any](r *request, status int, value T, err error) error {
	if err == nil {
		web.JSON(r.gin, status, value)
	}
	return err
}

func (r *request) replyEmpty(err error) error {
	if err == nil {
		r.gin.Status(http.StatusNoContent)
	}
	return err
}

// decodeOptional reads a body that may be left out.
func decodeOptional[T any](r *request) (value T, err error) {
	if len(r.body) == 0 {
		return value, nil
	}
	return web.Decode[T](r.body)
}

func (r *request) paging() (paging.Request, error) {
	asked := paging.Request{Cursor: api.Cursor(r.query.Get("cursor"))}
	if !r.query.Has("limit") {
		return asked, nil
	}
	var err error
	if asked.Limit, err = strconv.Atoi(r.query.Get("limit")); err != nil || asked.Limit == 0 {
		return asked, paging.BadLimit()
	}
	return asked, nil
}
