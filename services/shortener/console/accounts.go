package console

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/paging"
)

type accountsPage struct {
	frame
	api.AccountPage
	Continued bool
	Create    form
	Domains   []choice
	// Made is an account whose first key this page alone shows.
	Made *api.CreatedAccount
}

func (c *Console) showAccounts(r *request) error { return c.renderAccounts(r, nil) }

func (c *Console) renderAccounts(r *request, made *api.CreatedAccount) (err error) {
	p := accountsPage{
		frame: c.frame(r, "Accounts"), Create: r.form("create", nil), Domains: c.allDomains(),
		Made: made, Continued: r.query.Has("cursor"),
	}
	p.AccountPage, err = c.Access.ListAccounts(r.ctx, r.caller, paging.Request{Cursor: api.Cursor(r.query.Get("cursor"))})
	if err != nil {
		// The page goes out all the same, because it may hold a new key.
		r.note(err)
		p.Alert = explain(err)
	}
	return c.render(r, "accounts", p)
}

func (c *Console) allDomains() (domains []choice) {
	for _, site := range c.Sites.All() {
		domains = append(domains, choice{site.Host, site.Host})
	}
	return domains
}

// quota is nil for an empty field.
func (r *request) quota() (*int64, error) {
	text := strings.TrimSpace(r.posted.Get("quota"))
	if text == "" {
		return nil, nil
	}
	quota, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, link.Invalidf("quota", "must be a whole number; 0 means no limit")
	}
	return &quota, nil
}

func (c *Console) createAccount(r *request) error {
	quota, err := r.quota()
	if err != nil {
		return err
	}
	made, err := c.Access.CreateAccount(r.ctx, r.caller, api.CreateAccount{Name: r.posted.Get("name"), Quota: quota, Domains: r.checked("domains")})
	if err != nil {
		return err
	}
	r.posted = nil
	return c.renderAccounts(r, &made)
}

func accountValues(account api.Account) url.Values {
	return url.Values{"name": {account.Name}, "quota": {strconv.FormatInt(account.Quota, 10)}, "domains": account.Domains}
}

// storedOwner is owner, read anew: the caller's own account may be some seconds behind another process's change.
func (c *Console) storedOwner(r *request) (account owner, err error) {
	if account, err = c.owner(r); err == nil && !account.Other {
		account.Account, err = c.Access.Account(r.ctx, r.caller, account.ID)
	}
	return account, err
}

func (c *Console) editAccount(r *request) error {
	account, err := c.storedOwner(r)
	if err != nil {
		return err
	}
	changed, err := r.changes(accountValues(account.Account))
	if err != nil {
		return err
	}
	var patch api.PatchAccount
	if changed.Has("name") {
		patch.Name = api.Set(changed.Get("name"))
	}
	if changed.Has("domains") {
		patch.Domains = api.Set(ticked(changed["domains"]))
	}
	if changed.Has("quota") {
		quota, err := r.quota()
		if err != nil {
			return err
		}
		if patch.Quota = api.Clear[int64](); quota != nil {
			patch.Quota = api.Set(*quota)
		}
	}
	if _, err := c.Access.PatchAccount(r.ctx, r.caller, account.ID, patch); err != nil {
		return err
	}
	return r.done(r.here(), noticeSaved)
}

type keysPage struct {
	frame
	Owner owner
	Keys  []keyRow
	// Made is a key whose text this page alone shows.
	Made *api.CreatedKey

	Create, Revoke, Account, Takedown, Reinstate form
	Scopes, Domains                              []choice
}

type keyRow struct {
	api.Key
	// Current is the key of this session.
	Current, Revocable bool
}

func (c *Console) showKeys(r *request) error {
	account, err := c.storedOwner(r)
	if err != nil {
		return err
	}
	return c.renderKeys(r, account, nil)
}

func (c *Console) renderKeys(r *request, account owner, made *api.CreatedKey) error {
	p := keysPage{
		frame: c.frame(r, "API keys"), Owner: account, Made: made, Domains: c.allDomains(), Revoke: r.form("revoke", nil),
		Create:   r.form("create", url.Values{"scopes": {string(identity.ScopeRead), string(identity.ScopeWrite)}}),
		Account:  r.editForm("account", accountValues(account.Account)),
		Takedown: r.form("takedown", nil), Reinstate: r.form("reinstate", nil),
	}
	p.Scopes = slices.DeleteFunc([]choice{
		{string(identity.ScopeRead), "Read links and their clicks"}, {string(identity.ScopeWrite), "Make and change links"},
		{string(identity.ScopeManage), "Make and revoke keys and webhooks"}, {string(identity.ScopeAdmin), "Administer every account"},
	}, func(scope choice) bool { return !r.can(identity.Scope(scope.Value)) })
	p.alertUnless(r, p.Create, p.Account)
	list, err := c.Access.ListKeys(r.ctx, r.caller, account.ID)
	if err != nil {
		// The page goes out all the same, because it may hold a new key.
		r.note(err)
		p.Alert = explain(err)
	}
	for _, key := range slices.Backward(list.Keys) {
		row := keyRow{Key: key, Current: key.ID == r.caller.Key.ID}
		outranks := slices.ContainsFunc(key.Scopes, func(scope identity.Scope) bool { return !r.can(scope) })
		row.Revocable = key.RevokedAt.IsZero() && (row.Current || p.CanManage && !outranks)
		p.Keys = append(p.Keys, row)
	}
	return c.render(r, "keys", p)
}

func (c *Console) createKey(r *request) error {
	account, err := c.owner(r)
	if err != nil {
		return err
	}
	wanted := api.CreateKey{Name: strings.TrimSpace(r.posted.Get("name")), Scopes: []identity.Scope{}}
	for _, scope := range r.checked("scopes") {
		wanted.Scopes = append(wanted.Scopes, identity.Scope(scope))
	}
	made, err := c.Access.CreateKey(r.ctx, r.caller, account.ID, wanted)
	if err != nil {
		return err
	}
	r.posted = nil
	return c.renderKeys(r, account, &made)
}

func (c *Console) revokeKey(r *request) error {
	account, err := c.owner(r)
	if err != nil {
		return err
	}
	id, err := link.ParseUUID[identity.APIKey](r.posted.Get("id"))
	if err != nil {
		return link.Invalidf("id", "%v", err)
	}
	if err := c.Access.RevokeKey(r.ctx, r.caller, account.ID, id); err != nil {
		return err
	}
	return r.done(r.here(), noticeRevoked)
}
