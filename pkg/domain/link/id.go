package link

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// UUID identifies a T. The type parameter keeps the identifiers of links, accounts and API keys apart.
type UUID[T any] [16]byte

type (
	// ID identifies a link. A key may be reissued; an ID never is.
	ID = UUID[Link]
	// AccountID identifies the account that owns links.
	AccountID = UUID[Owner]
	// Owner stands for an account in its ID, since links know nothing else of accounts.
	Owner struct{}
)

// NewID returns a fresh link ID. Those made by one process rise, which orders links of the same millisecond.
func NewID() ID { return NewUUID[Link]() }

// NewAccountID returns a fresh account ID.
func NewAccountID() AccountID { return NewUUID[Owner]() }

// AdminAccountID is the built-in account of the first admin key. It is the same in every install, so that
// its links keep their owner when they move.
func AdminAccountID() AccountID { return AccountID{15: 1} }

// NewUUID returns a fresh identifier, which starts with the time.
func NewUUID[T any]() UUID[T] { return UUID[T](uuid.Must(uuid.NewV7())) }

// ParseUUID reads the text form of an identifier.
func ParseUUID[T any](text string) (UUID[T], error) {
	parsed, err := uuid.Parse(text)
	if err != nil {
		return UUID[T]{}, fmt.Errorf("must be a UUID, such as %s", AdminAccountID())
	}
	return UUID[T](parsed), nil
}

// Time is when an ID that this package made was made.
func (id UUID[T]) Time() time.Time {
	return time.UnixMilli(int64(binary.BigEndian.Uint64(id[:]) >> 16)).UTC()
}

// IsZero reports whether the identifier is unset.
func (id UUID[T]) IsZero() bool { return id == UUID[T]{} }

// Bytes is the form in which stores keep an identifier.
func (id UUID[T]) Bytes() []byte { return id[:] }

func (id UUID[T]) String() string { return uuid.UUID(id).String() }

// MarshalText writes the usual form with hyphens.
func (id UUID[T]) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (id *UUID[T]) UnmarshalText(text []byte) (err error) {
	*id, err = ParseUUID[T](string(text))
	return err
}
