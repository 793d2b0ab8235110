// Package api is the wire format of the JSON API, which the server and the command line's client share.
//
// Requests hold text as a person typed it, so that the server can say which field is wrong and why.
package api

import (
	"encoding/json"
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
)

const (
	// Prefix is the path that every route starts with.
	Prefix = "/api/v1"
	// IdempotencyKeyHeader makes a create safe to send again.
	IdempotencyKeyHeader = "Idempotency-Key"
	// MaxBatch is the most links in one batch.
	MaxBatch = 1000
	// MaxBatchPasswords is the most links with a password in one batch, since each takes a slow hash.
	MaxBatchPasswords = 100
	// MaxPageSize is the largest limit of a list.
	MaxPageSize = 1000
)

// Link is a short link as its owner sees it.
type Link struct {
	ID  link.ID  `json:"id"`
	Key link.Key `json:"key"`
	// Domain is a host name, for the default domain too.
	Domain   string          `json:"domain"`
	ShortURL string          `json:"short_url"`
	URL      destination.URL `json:"url"`
	Title    string          `json:"title"`
	Tags     []link.Tag      `json:"tags"`
	Metadata json.RawMessage `json:"metadata"`
	Account  link.AccountID  `json:"account"`

	Status         link.Status  `json:"status"`
	TakenDown      bool         `json:"taken_down"`
	TakedownReason string       `json:"takedown_reason,omitzero"`
	Version        link.Version `json:"version"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// ExpiresAt is nil for a link that never expires.
	ExpiresAt *time.Time `json:"expires_at"`
	DeletedAt time.Time  `json:"deleted_at,omitzero"`
	// RestorableUntil is when the grace of an expired or deleted link ends.
	RestorableUntil time.Time `json:"restorable_until,omitzero"`

	NotBefore *time.Time `json:"not_before"`
	// MaxClicks and RemainingClicks are nil for a link with no limit.
	MaxClicks       *int64          `json:"max_clicks"`
	RemainingClicks *int64          `json:"remaining_clicks,omitzero"`
	Protected       bool            `json:"protected"`
	RedirectStatus  int             `json:"redirect_status"`
	ForwardQuery    bool            `json:"forward_query"`
	ExpiredURL      destination.URL `json:"expired_url,omitzero"`

	Clicks int64 `json:"clicks"`
	// ClicksIncomplete says that the counts couldn't be read, so that Clicks has only imported ones.
	ClicksIncomplete bool `json:"clicks_incomplete,omitzero"`
}

// Lifetime says when a link ends, in one of two ways or neither. It is also the body of a restore.
type Lifetime struct {
	TTL       *string `json:"ttl,omitzero"`
	ExpiresAt *string `json:"expires_at,omitzero"`
}

// Controls change how a link answers. Null clears one.
type Controls struct {
	NotBefore      Optional[string] `json:"not_before,omitzero"`
	MaxClicks      Optional[int64]  `json:"max_clicks,omitzero"`
	Password       Optional[string] `json:"password,omitzero"`
	RedirectStatus Optional[int]    `json:"redirect_status,omitzero"`
	ForwardQuery   Optional[bool]   `json:"forward_query,omitzero"`
	ExpiredURL     Optional[string] `json:"expired_url,omitzero"`
}

// CreateLink is the body of POST /links, and an item of a batch.
type CreateLink struct {
	URL      string          `json:"url"`
	Alias    *string         `json:"alias,omitzero"`
	Domain   string          `json:"domain,omitzero"`
	Title    string          `json:"title,omitzero"`
	Tags     []string        `json:"tags,omitzero"`
	Metadata json.RawMessage `json:"metadata,omitzero"`
	Lifetime
	Controls
	Reuse bool `json:"reuse,omitzero"`
}

// PatchLink is the body of PATCH /links/{key}.
type PatchLink struct {
	URL       Optional[string]          `json:"url,omitzero"`
	Title     Optional[string]          `json:"title,omitzero"`
	Tags      Optional[[]string]        `json:"tags,omitzero"`
	Metadata  Optional[json.RawMessage] `json:"metadata,omitzero"`
	TTL       Optional[string]          `json:"ttl,omitzero"`
	ExpiresAt Optional[string]          `json:"expires_at,omitzero"`
	Controls
}

// LinkPage is the answer to GET /links. A page may be short or empty and still have a cursor.
type LinkPage struct {
	Links      []Link `json:"links"`
	NextCursor Cursor `json:"next_cursor"`
}

// Cursor continues a list or a bulk change. It is empty, and null in JSON, at the end.
type Cursor string

// MarshalJSON writes null for the end.
func (c Cursor) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

// Batch is the body of POST /batch.
type Batch struct {
	Links []CreateLink `json:"links"`
}

// BatchResults has a result for each link of a batch, in order.
type BatchResults struct {
	Results []BatchResult `json:"results"`
}

// BatchResult has a link or an error, and the status that POST /links would have answered with.
type BatchResult struct {
	Status int      `json:"status"`
	Link   *Link    `json:"link,omitzero"`
	Error  *Problem `json:"error,omitzero"`
}

// Takedown is the body of POST /links/{key}/takedown. The link's owner sees the reason.
type Takedown struct {
	Reason string `json:"reason,omitzero"`
}

// Selection picks the links of a bulk change by account, tag or both. It is the body of POST /bulk/delete.
type Selection struct {
	Account string `json:"account,omitzero"`
	Tag     string `json:"tag,omitzero"`
	// Status and Text narrow the selection as they do a list.
	Status string `json:"status,omitzero"`
	Text   string `json:"q,omitzero"`
	Cursor Cursor `json:"cursor,omitzero"`
	DryRun bool   `json:"dry_run,omitzero"`
}

// BulkExtend is the body of POST /bulk/extend.
type BulkExtend struct {
	Selection
	Lifetime
	// Revive also brings back links that have expired.
	Revive bool `json:"revive,omitzero"`
}

// BulkResult is one step of a bulk change. Send the request again with NextCursor until that is empty.
type BulkResult struct {
	// Matched links were selected. Of those, Changed were changed, or in a dry run would be.
	Matched int `json:"matched"`
	Changed int `json:"changed"`
	// Expired links were left so by an extension that wasn't asked to revive them.
	Expired    int           `json:"expired,omitzero"`
	Failures   []BulkFailure `json:"failures"`
	DryRun     bool          `json:"dry_run"`
	NextCursor Cursor        `json:"next_cursor"`
}

// BulkFailure is a link that a bulk change couldn't change.
type BulkFailure struct {
	Key    link.Key `json:"key"`
	Domain string   `json:"domain"`
	Error  Problem  `json:"error"`
}
