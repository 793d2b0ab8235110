package api

import "ginnel/pkg/domain/link"

// ProblemContentType is the media type of a Problem.
const ProblemContentType = "application/problem+json"

// ErrKeyReused is the kind of error for an Idempotency-Key that was first sent with another request.
const ErrKeyReused link.ErrorKind = "idempotency key reused"

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail names the field, the cause and any limit.
	Detail string `json:"detail"`
	// Code is the kind of error, for programs: "invalid", "conflict", "outcome_unknown" and so on.
	Code  string `json:"code"`
	Field string `json:"field,omitzero"`
}

func (p *Problem) Error() string { return p.Detail }
