package link

import (
	"errors"
	"fmt"
	"time"
)

// ErrorKind says what a caller can do about an error. Test for one with errors.Is.
type ErrorKind string

// The kinds of error. An error of no kind is a fault of ours.
const (
	ErrInvalid         ErrorKind = "invalid"
	ErrTooLarge        ErrorKind = "too large"
	ErrUnauthenticated ErrorKind = "not authenticated"
	ErrForbidden       ErrorKind = "forbidden"
	ErrNotFound        ErrorKind = "not found"
	ErrConflict        ErrorKind = "conflict"
	// ErrStale means that the version a change was based on is no longer the latest.
	ErrStale       ErrorKind = "stale version"
	ErrRateLimited ErrorKind = "rate limited"
	// ErrUnavailable means that a dependency failed, and that nothing was changed.
	ErrUnavailable ErrorKind = "unavailable"
	// ErrUncertain means that a write may have been applied, or may yet be.
	ErrUncertain ErrorKind = "outcome unknown"
)

func (k ErrorKind) Error() string { return string(k) }

// Error is a failure with a kind. Field and Message may be shown to a client; Cause is for the log.
type Error struct {
	Kind       ErrorKind
	Field      string
	Message    string
	RetryAfter time.Duration
	Cause      error
}

// Errorf returns an error of the given kind, with a message fit for a client.
func Errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Invalidf returns an ErrInvalid that names the field at fault.
func Invalidf(field, format string, args ...any) error {
	return &Error{Kind: ErrInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Wrap gives a kind and a client's message to an error whose own text a client must not see.
func Wrap(kind ErrorKind, message string, cause error) error {
	return &Error{Kind: kind, Message: message, Cause: cause}
}

// Detail is the part of the error that a client may see.
func (e *Error) Detail() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Detail()
	}
	return e.Detail() + ": " + e.Cause.Error()
}

// Is matches the error's kind.
func (e *Error) Is(target error) bool { return target == e.Kind }

func (e *Error) Unwrap() error { return e.Cause }

// KindOf returns the outermost kind in an error's chain, or "" if it has none.
func KindOf(err error) ErrorKind {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Kind
	}
	kind, _ := errors.AsType[ErrorKind](err)
	return kind
}
