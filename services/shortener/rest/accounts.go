package rest

import (
	"net/http"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/web"
)

func (s *server) accountRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/me", handle: s.me},
		{method: http.MethodPost, path: "/accounts", handle: s.createAccount, maxBody: maxBody},
		{method: http.MethodGet, path: "/accounts", handle: s.listAccounts, query: []string{"limit", "cursor"}},
		{method: http.MethodGet, path: "/accounts/:id", handle: onAccount(s.getAccount)},
		{method: http.MethodPatch, path: "/accounts/:id", handle: onAccount(s.patchAccount), maxBody: maxBody},
		{method: http.MethodPost, path: "/accounts/:id/keys", handle: onAccount(s.createKey), maxBody: maxBody},
		{method: http.MethodGet, path: "/accounts/:id/keys", handle: onAccount(s.listKeys)},
		{method: http.MethodDelete, path: "/accounts/:id/keys/:key_id", handle: onAccount(s.revokeKey)},
	}
}

// onAccount reads the account's ID from the path.
func onAccount(handle func(*request, link.AccountID) error) func(*request) error {
	return func(r *request) error {
		id, err := pathID[link.Owner](r, "id")
		if err != nil {
			return err
		}
		return handle(r, id)
	}
}

func pathID[T any](r *request, name string) (link.UUID[T], error) {
	id, err := link.ParseUUID[T](r.gin.Param(name))
	if err != nil {
		return id, link.Invalidf(name, "%v", err)
	}
	return id, nil
}

func (s *server) me(r *request) error { return reply(r, http.StatusOK, s.Access.Me(r.caller), nil) }

func (s *server) createAccount(r *request) error {
	body, err := web.Decode[api.CreateAccount](r.body)
	if err != nil {
		return err
	}
	created, err := s.Access.CreateAccount(r.ctx, r.caller, body)
	return reply(r, http.StatusCreated, created, err)
}

func (s *server) listAccounts(r *request) error {
	asked, err := r.paging()
	if err != nil {
		return err
	}
	page, err := s.Access.ListAccounts(r.ctx, r.caller, asked)
	return reply(r, http.StatusOK, page, err)
}

func (s *server) getAccount(r *request, id link.AccountID) error {
	account, err := s.Access.Account(r.ctx, r.caller, id)
	return reply(r, http.StatusOK, account, err)
}

func (s *server) patchAccount(r *request, id link.AccountID) error {
	patch, err := web.Decode[api.PatchAccount](r.body)
	if err != nil {
		return err
	}
	account, err := s.Access.PatchAccount(r.ctx, r.caller, id, patch)
	return reply(r, http.StatusOK, account, err)
}

func (s *server) createKey(r *request, id link.AccountID) error {
	body, err := decodeOptional[api.CreateKey](r)
	if err != nil {
		return err
	}
	created, err := s.Access.CreateKey(r.ctx, r.caller, id, body)
	return reply(r, http.StatusCreated, created, err)
}

func (s *server) listKeys(r *request, id link.AccountID) error {
	keys, err := s.Access.ListKeys(r.ctx, r.caller, id)
	return reply(r, http.StatusOK, keys, err)
}

func (s *server) revokeKey(r *request, id link.AccountID) error {
	key, err := pathID[identity.APIKey](r, "key_id")
	if err != nil {
		return err
	}
	return r.replyEmpty(s.Access.RevokeKey(r.ctx, r.caller, id, key))
}
