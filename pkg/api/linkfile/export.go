package linkfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// ExportVersion is the version of the export that a Writer writes, and the newest that a Reader reads.
// Raise it with any new field that an older Ginnel must not drop. Version 2 added links' controls.
const ExportVersion = 2

// versionName is the member of the first JSON line, and the start of the CSV column, that holds the version.
const versionName = "ginnel_export"

// Account is an account in an export. In all exported types IDs are UUIDs, times are in UTC to the
// millisecond, a zero time means none, and an empty list is read as nil.
type Account struct {
	ID             string    `json:"id"`
	Name           string    `json:"name"`
	CreatedAt      time.Time `json:"created_at,omitzero"`
	Quota          int64     `json:"quota"`
	AllowedDomains []string  `json:"allowed_domains,omitempty"`
	TakenDownAt    time.Time `json:"taken_down_at,omitzero"`
}

// APIKey is an API key in an export. It holds no secret, only the hash.
type APIKey struct {
	ID        string    `json:"id"`
	AccountID string    `json:"account_id"`
	Name      string    `json:"name"`
	Scopes    []string  `json:"scopes,omitempty"`
	Hash      []byte    `json:"hash"`
	Prefix    string    `json:"prefix"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	// Manages is apart from Scopes, so that a release without that scope still takes the key. Its files have nil.
	Manages *bool `json:"manages,omitzero"`
}

// Kind says where a link's key came from.
type Kind string

// The kinds of key.
const (
	Generated Kind = "generated"
	Alias     Kind = "alias"
)

// Link is a link in an export. A tombstone has ErasedAt and no URL, and may lack an ID and an owner.
type Link struct {
	ID        string          `json:"id"`
	Domain    string          `json:"domain"`
	Key       string          `json:"key"`
	Kind      Kind            `json:"kind"`
	OwnerID   string          `json:"owner_id,omitempty"`
	ShortURL  string          `json:"short_url"`
	URL       string          `json:"url,omitempty"`
	Title     string          `json:"title,omitempty"`
	Tags      []string        `json:"tags,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"` // an object; it comes back without white space
	Status    string          `json:"status"`
	Version   int64           `json:"version"`
	CreatedAt time.Time       `json:"created_at,omitzero"`
	UpdatedAt time.Time       `json:"updated_at,omitzero"`
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
	DeletedAt time.Time       `json:"deleted_at,omitzero"`
	ErasedAt  time.Time       `json:"erased_at,omitzero"`
	Takedown  Takedown        `json:"takedown,omitzero"`
	Clicks    int64           `json:"clicks"`
	Controls
}

// Controls change how a link answers.
type Controls struct {
	NotBefore   time.Time `json:"not_before,omitzero"`
	MaxClicks   int64     `json:"max_clicks,omitempty"`
	SpentClicks int64     `json:"spent_clicks,omitempty"`
	// PasswordHash is WithheldPassword in an export that isn't an admin's.
	PasswordHash   string `json:"password_hash,omitempty"`
	RedirectStatus int64  `json:"redirect_status,omitempty"`
	ForwardQuery   bool   `json:"forward_query,omitempty"`
	ExpiredURL     string `json:"expired_url,omitempty"`
}

// WithheldPassword says that a link has a password, whose hash is not in the file.
const WithheldPassword = "withheld"

// Takedown is the last time that a link was taken down or put back.
type Takedown struct {
	Active bool      `json:"active"`
	At     time.Time `json:"at,omitzero"`
	Reason string    `json:"reason,omitempty"`
}

// The settle methods round times and check a record. Writer and Reader share them, so that whatever
// is written can be read.

func (a *Account) settle() error {
	return errors.Join(settleTimes(&a.CreatedAt, &a.TakenDownAt), checkID("id", a.ID, true), checkText(a.AllowedDomains, a.Name))
}

func (k *APIKey) settle() error {
	if len(k.Hash) == 0 {
		return errors.New("the API key has no hash")
	}
	return errors.Join(settleTimes(&k.CreatedAt, &k.RevokedAt), checkID("id", k.ID, true),
		checkID("account_id", k.AccountID, false), checkText(k.Scopes, k.Name, k.Prefix))
}

func (l *Link) settle() error {
	if len(l.Metadata) == 0 || string(l.Metadata) == "null" {
		l.Metadata = nil
	}
	switch {
	case l.Key == "":
		return errors.New("the link has no key")
	case l.Kind != Generated && l.Kind != Alias:
		return fmt.Errorf("kind must be %s or %s, not %s", Generated, Alias, quoted(string(l.Kind)))
	case l.URL == "" && l.ErasedAt.IsZero():
		return errors.New("the link has no url, and no erased_at")
	case l.Clicks < 0 || l.Version < 0 || l.MaxClicks < 0 || l.SpentClicks < 0 || l.RedirectStatus < 0:
		return errors.New("numbers can't be negative")
	case l.Metadata != nil && (!json.Valid(l.Metadata) || trim(string(l.Metadata))[0] != '{'):
		return errors.New("metadata is not a JSON object")
	}
	return errors.Join(
		settleTimes(&l.CreatedAt, &l.UpdatedAt, &l.ExpiresAt, &l.DeletedAt, &l.ErasedAt, &l.Takedown.At, &l.NotBefore),
		checkID("id", l.ID, l.ErasedAt.IsZero()), checkID("owner_id", l.OwnerID, false),
		checkText(l.Tags, l.Domain, l.Key, l.ShortURL, l.URL, l.Title, string(l.Metadata), l.Status, l.Takedown.Reason, l.PasswordHash, l.ExpiredURL))
}

func settleTimes(times ...*time.Time) error {
	for _, t := range times {
		if *t = t.UTC().Truncate(time.Millisecond); t.Year() < 0 || t.Year() > 9999 {
			return fmt.Errorf("the year %d is out of range", t.Year())
		}
	}
	return nil
}

func checkID(name, id string, required bool) error {
	if (id != "" || required) && uuid.Validate(id) != nil {
		return fmt.Errorf("%s %s is not a UUID", name, quoted(id))
	}
	return nil
}

func checkText(list []string, values ...string) error {
	invalid := func(text string) bool { return !utf8.ValidString(text) }
	if slices.ContainsFunc(list, invalid) || slices.ContainsFunc(values, invalid) {
		return errors.New("a value is not valid UTF-8")
	}
	return nil
}

func checkVersion(text string) (int, error) {
	version, err := parseDigits(text)
	switch {
	case err != nil || version < 1:
		return 0, fmt.Errorf("%w: %s is not an export version", ErrUnreadable, quoted(text))
	case version > ExportVersion:
		return 0, fmt.Errorf("%w: it has format version %d, and this Ginnel reads up to %d; upgrade first",
			ErrNewerVersion, version, ExportVersion)
	}
	return int(version), nil
}

// tally notices an export that has lost records.
type tally struct {
	partial      bool // a file of rejected rows, which promises no count
	ended        bool
	seen, stated int64
}

func (t *tally) end(records int64) {
	t.ended = true
	t.stated += records
}

func (t *tally) check() error {
	switch {
	case t.partial:
	case !t.ended:
		return fmt.Errorf("%w: the export stops after %d records, without its end mark; export it again", ErrIncomplete, t.seen)
	case t.seen < t.stated:
		return fmt.Errorf("%w: the export was written with %d records, and now has %d", ErrIncomplete, t.stated, t.seen)
	}
	return nil
}
