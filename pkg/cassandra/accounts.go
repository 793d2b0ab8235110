package cassandra

import (
	"context"
	"strings"
	"time"

	"ginnel/pkg/link"
)

const (
	selectAccounts = `SELECT id, name, created_at, quota, domains, taken_down_at FROM accounts`
	selectAPIKeys  = `SELECT account, id, name, scopes, hash, prefix, created_at, revoked_at FROM api_keys WHERE account = ?`
)

func accountFields(a *link.Account) []any {
	return []any{bytesColumn(a.ID[:]), &a.Name, &a.CreatedAt, &a.Quota, &a.Domains, &a.TakenDownAt}
}

func apiKeyFields(k *link.APIKey) []any {
	return []any{
		bytesColumn(k.Account[:]), bytesColumn(k.ID[:]), &k.Name, &k.Scopes, bytesColumn(k.Hash[:]), &k.Prefix, &k.CreatedAt, &k.RevokedAt,
	}
}

// accountStore uses plain writes in this region, which replication carries to the others.
type accountStore struct{ local *datacenter }

// Accounts returns the store of accounts and API keys.
func (db *DB) Accounts() link.Accounts { return accountStore{db.local} }

func (s accountStore) PutAccount(ctx context.Context, a link.Account, fields ...link.AccountField) error {
	if len(fields) == 0 {
		fields = a.Fields()
	}
	values := map[link.AccountField]any{
		link.AccountName: a.Name, link.AccountCreatedAt: a.CreatedAt, link.AccountQuota: a.Quota,
		link.AccountDomains: nilIfEmpty(a.Domains), link.AccountTakedown: a.TakenDownAt,
	}
	columns, args := "id", []any{a.ID}
	for _, field := range fields {
		columns, args = columns+", "+string(field), append(args, values[field])
	}
	return s.local.write(ctx, "put_account",
		cql(`INSERT INTO accounts (`+columns+`) VALUES (?`+strings.Repeat(", ?", len(fields))+`)`, args...))
}

func (s accountStore) Account(ctx context.Context, id link.AccountID) (link.Account, error) {
	account, found, err := selectOne(ctx, s.local, "account", cql(selectAccounts+` WHERE id = ?`, id), accountFields)
	if err == nil && !found {
		err = link.Errorf(link.ErrNotFound, "there is no such account")
	}
	return account, err
}

// ListAccounts goes in the order of the ring's tokens.
func (s accountStore) ListAccounts(ctx context.Context, after link.AccountID, limit int) ([]link.Account, error) {
	if limit <= 0 {
		return nil, nil
	}
	query := cql(selectAccounts+` WHERE token(id) > token(?) LIMIT ?`, after, limit)
	if after.IsZero() {
		query = cql(selectAccounts+` LIMIT ?`, limit)
	}
	return selectAll(ctx, s.local, "list_accounts", query, accountFields)
}

// PutAPIKey writes the hash last, so that a key which works can always be listed and revoked.
func (s accountStore) PutAPIKey(ctx context.Context, k link.APIKey) error {
	err := s.local.write(ctx, "put_api_key", cql(`INSERT INTO api_keys (account, id, name, scopes, hash, prefix, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?)`, k.Account, k.ID, k.Name, nilIfEmpty(k.Scopes), k.Hash[:], k.Prefix, k.CreatedAt))
	if err == nil && !k.RevokedAt.IsZero() {
		err = s.RevokeAPIKey(ctx, k.Account, k.ID, k.RevokedAt)
	}
	if err != nil {
		return err
	}
	return s.local.write(ctx, "put_api_key", cql(`INSERT INTO api_key_hashes (hash, account, id) VALUES (?, ?, ?)`, k.Hash[:], k.Account, k.ID))
}

func (s accountStore) APIKeyByHash(ctx context.Context, hash link.TokenHash) (link.APIKey, error) {
	key, found, err := selectOne(ctx, s.local, "api_key", cql(`SELECT account, id FROM api_key_hashes WHERE hash = ?`, hash[:]),
		func(k *link.APIKey) []any { return []any{bytesColumn(k.Account[:]), bytesColumn(k.ID[:])} })
	if found {
		key, err = s.apiKey(ctx, key.Account, key.ID)
	}
	if err == nil && (!found || key.Hash != hash) {
		return link.APIKey{}, errNoAPIKey()
	}
	return key, err
}

func errNoAPIKey() error { return link.Errorf(link.ErrNotFound, "there is no such API key") }

func (s accountStore) apiKey(ctx context.Context, account link.AccountID, id link.APIKeyID) (link.APIKey, error) {
	key, found, err := selectOne(ctx, s.local, "api_key", cql(selectAPIKeys+` AND id = ?`, account, id), apiKeyFields)
	if err == nil && !found {
		err = errNoAPIKey()
	}
	return key, err
}

func (s accountStore) ListAPIKeys(ctx context.Context, account link.AccountID) ([]link.APIKey, error) {
	return selectAll(ctx, s.local, "list_api_keys", cql(selectAPIKeys, account), apiKeyFields)
}

// RevokeAPIKey keeps the time of the first revocation. Nothing else writes the column, so nothing undoes one.
func (s accountStore) RevokeAPIKey(ctx context.Context, account link.AccountID, id link.APIKeyID, at time.Time) error {
	key, err := s.apiKey(ctx, account, id)
	if err != nil || !key.RevokedAt.IsZero() {
		return err
	}
	return s.local.write(ctx, "revoke_api_key", cql(`UPDATE api_keys SET revoked_at = ? WHERE account = ? AND id = ?`, at, account, id))
}
