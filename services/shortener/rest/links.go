package rest

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/web"
)

func (s *server) linkRoutes() []route {
	domain := []string{"domain"}
	return []route{
		{method: http.MethodPost, path: "/links", handle: s.createLink, maxBody: maxBody},
		{method: http.MethodGet, path: "/links", handle: s.listLinks, query: []string{"limit", "cursor", "tag", "status", "q", "account"}},
		{method: http.MethodGet, path: "/links/:key", handle: s.onLink(s.getLink), query: domain},
		{method: http.MethodPatch, path: "/links/:key", handle: s.onLink(s.patchLink), query: domain, maxBody: maxBody},
		{method: http.MethodDelete, path: "/links/:key", handle: s.onLink(s.deleteLink), query: domain},
		{method: http.MethodPost, path: "/links/:key/restore", handle: s.onLink(s.restoreLink), query: domain, maxBody: maxBody},
		{method: http.MethodPost, path: "/links/:key/takedown", handle: s.onLink(s.takeDown), query: domain, maxBody: maxBody},
		{method: http.MethodDelete, path: "/links/:key/takedown", handle: s.onLink(s.liftTakedown), query: domain},
	}
}

// onLink reads the link's name from the path and the query.
func (s *server) onLink(handle func(*request, link.Ref) error) func(*request) error {
	return func(r *request) error {
		ref, err := s.Links.Ref(r.query.Get("domain"), r.gin.Param("key"))
		if err != nil {
			return err
		}
		return handle(r, ref)
	}
}

func (s *server) createLink(r *request) error {
	body, err := web.Decode[api.CreateLink](r.body)
	if err != nil {
		return err
	}
	key, err := r.idempotencyKey()
	if err != nil {
		return err
	}
	created, err := s.Links.Create(r.ctx, r.caller, body, key)
	return r.replyLink(createdStatus(created), created.Link, err)
}

func createdStatus(created links.Created) int {
	if created.Reused {
		return http.StatusOK
	}
	return http.StatusCreated
}

func (s *server) listLinks(r *request) error {
	asked, err := r.paging()
	if err != nil {
		return err
	}
	filter := links.Filter{Account: r.query.Get("account"), Tag: r.query.Get("tag"), Status: r.query.Get("status"), Text: r.query.Get("q")}
	page, err := s.Links.List(r.ctx, r.caller, filter, asked)
	return reply(r, http.StatusOK, page, err)
}

func (s *server) getLink(r *request, ref link.Ref) error {
	l, err := s.Links.Get(r.ctx, r.caller, ref)
	return r.replyLink(http.StatusOK, l, err)
}

func (s *server) patchLink(r *request, ref link.Ref) error {
	patch, err := web.Decode[api.PatchLink](r.body)
	if err != nil {
		return explainImmutable(err)
	}
	l, err := s.Links.Patch(r.ctx, r.caller, ref, patch, r.ifMatch())
	return r.replyLink(http.StatusOK, l, err)
}

// explainImmutable tells a client that sent back a field which it read that the field isn't misspelled.
func explainImmutable(err error) error {
	unknown, ok := errors.AsType[*link.Error](err)
	if !ok || !errors.Is(err, web.ErrUnknownField) {
		return err
	}
	switch unknown.Field {
	case "key", "alias", "domain", "short_url":
		return link.Invalidf(unknown.Field, "can't be changed, since the link may be in print; make a new link")
	case "id", "account", "status", "version", "clicks", "clicks_incomplete", "taken_down", "takedown_reason",
		"created_at", "updated_at", "deleted_at", "restorable_until", "remaining_clicks", "protected":
		return link.Invalidf(unknown.Field, "is set by the server and can't be changed")
	}
	return err
}

func (s *server) deleteLink(r *request, ref link.Ref) error {
	return r.replyEmpty(s.Links.Delete(r.ctx, r.caller, ref, r.ifMatch()))
}

func (s *server) restoreLink(r *request, ref link.Ref) error {
	lifetime, err := decodeOptional[api.Lifetime](r)
	if err != nil {
		return err
	}
	l, err := s.Links.Restore(r.ctx, r.caller, ref, lifetime, r.ifMatch())
	return r.replyLink(http.StatusOK, l, err)
}

func (s *server) takeDown(r *request, ref link.Ref) error {
	body, err := decodeOptional[api.Takedown](r)
	if err != nil {
		return err
	}
	l, err := s.Abuse.SetTakedown(r.ctx, r.caller, ref, true, body.Reason)
	return r.replyLink(http.StatusOK, l, err)
}

func (s *server) liftTakedown(r *request, ref link.Ref) error {
	l, err := s.Abuse.SetTakedown(r.ctx, r.caller, ref, false, "")
	return r.replyLink(http.StatusOK, l, err)
}

func (r *request) replyLink(status int, l api.Link, err error) error {
	if err == nil {
		r.gin.Header("ETag", `"`+versionText(l.Version)+`"`)
	}
	return reply(r, status, l, err)
}

func versionText(version link.Version) string { return strconv.FormatInt(int64(version), 10) }

// ifMatch takes bare versions, which people type, and weak tags, which a compressing proxy makes of ours.
func (r *request) ifMatch() links.Precondition {
	headers := r.gin.Request.Header.Values("If-Match")
	if len(headers) == 0 {
		return nil
	}
	tags := strings.Split(strings.Join(headers, ","), ",")
	return func(version link.Version) bool {
		return slices.ContainsFunc(tags, func(tag string) bool {
			tag = strings.TrimSpace(tag)
			return tag == "*" || strings.Trim(strings.TrimPrefix(tag, "W/"), `"`) == versionText(version)
		})
	}
}

// idempotencyKey refuses an empty header: its sender believes that a retry is safe.
func (r *request) idempotencyKey() (string, error) {
	switch values := r.gin.Request.Header.Values(api.IdempotencyKeyHeader); {
	case len(values) == 0:
		return "", nil
	case len(values) > 1 || values[0] == "":
		return "", link.Invalidf(api.IdempotencyKeyHeader, "must be given once, and can't be empty")
	default:
		return values[0], nil
	}
}
