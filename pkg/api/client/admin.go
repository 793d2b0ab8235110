package client

import (
	"context"
	"net/http"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

func accountPath(id link.AccountID) string { return "/accounts/" + id.String() }

// Me returns the caller's account and scopes.
func (c *Client) Me(ctx context.Context) (api.Me, error) {
	return call[api.Me](ctx, c, Request{Method: http.MethodGet, Path: "/me"})
}

// Domains returns those that the caller may make links on.
func (c *Client) Domains(ctx context.Context) ([]api.Domain, error) {
	answer, err := call[api.DomainList](ctx, c, Request{Method: http.MethodGet, Path: "/domains"})
	return answer.Domains, err
}

// CreateAccount makes an account with a first key.
func (c *Client) CreateAccount(ctx context.Context, body api.CreateAccount) (api.CreatedAccount, error) {
	return send[api.CreatedAccount](ctx, c, Request{Method: http.MethodPost, Path: "/accounts"}, body)
}

// ListAccounts returns a page of accounts.
func (c *Client) ListAccounts(ctx context.Context, cursor api.Cursor) (api.AccountPage, error) {
	return call[api.AccountPage](ctx, c, Request{Method: http.MethodGet, Path: "/accounts", Query: query("cursor", string(cursor))})
}

// UpdateAccount edits an account.
func (c *Client) UpdateAccount(ctx context.Context, id link.AccountID, patch api.PatchAccount) (api.Account, error) {
	return send[api.Account](ctx, c, Request{Method: http.MethodPatch, Path: accountPath(id)}, patch)
}

// CreateKey makes an API key.
func (c *Client) CreateKey(ctx context.Context, account link.AccountID, body api.CreateKey) (api.CreatedKey, error) {
	return send[api.CreatedKey](ctx, c, Request{Method: http.MethodPost, Path: accountPath(account) + "/keys"}, body)
}

// ListKeys returns an account's API keys.
func (c *Client) ListKeys(ctx context.Context, account link.AccountID) ([]api.Key, error) {
	answer, err := call[api.KeyList](ctx, c, Request{Method: http.MethodGet, Path: accountPath(account) + "/keys"})
	return answer.Keys, err
}

// RevokeKey revokes an API key.
func (c *Client) RevokeKey(ctx context.Context, account link.AccountID, id identity.APIKeyID) error {
	_, err := call[none](ctx, c, Request{Method: http.MethodDelete, Path: accountPath(account) + "/keys/" + id.String()})
	return err
}

// Pool returns the state of the region's key pool.
func (c *Client) Pool(ctx context.Context) (api.Pool, error) {
	return call[api.Pool](ctx, c, Request{Method: http.MethodGet, Path: "/pool"})
}

// ResumePool clears every collision stop.
func (c *Client) ResumePool(ctx context.Context) (api.Pool, error) {
	return call[api.Pool](ctx, c, Request{Method: http.MethodPost, Path: "/pool/resume"})
}
