package rest

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/web"
)

// maxBatchBody holds a full batch of the longest URLs with the largest metadata and titles.
const maxBatchBody = 16 << 20

func (s *server) batchRoutes() []route {
	return []route{
		{method: http.MethodPost, path: "/batch", handle: s.createBatch, maxBody: maxBatchBody, heavy: true},
		{method: http.MethodPost, path: "/bulk/delete", handle: s.bulkDelete, maxBody: maxBody, heavy: true},
		{method: http.MethodPost, path: "/bulk/extend", handle: s.bulkExtend, maxBody: maxBody, heavy: true},
	}
}

// batchBody is api.Batch as the server reads it: loosely at first, and then each item strictly, so that
// a repeated name or a bad byte spoils only its own item.
type batchBody struct {
	Links drafts `json:"links"`
}

type drafts []links.Draft

// UnmarshalJSONFrom stops at the limit, so that millions of tiny items cost nothing.
func (d *drafts) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if *d != nil {
		return link.Invalidf("links", "is given more than once")
	}
	if start, err := decoder.ReadToken(); err != nil {
		return err
	} else if start.Kind() != '[' {
		return link.Invalidf("links", "must be an array")
	}
	*d = drafts{}
	for decoder.PeekKind() != ']' {
		item, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if len(*d) == api.MaxBatch {
			return link.Invalidf("links", "has more items than the limit of %d", api.MaxBatch)
		}
		*d = append(*d, decodeDraft(item))
	}
	_, err := decoder.ReadToken()
	return err
}

// decodeDraft takes no more than POST /links does.
func decodeDraft(item jsontext.Value) links.Draft {
	if len(item) > maxBody {
		return links.Draft{Err: &link.Error{Kind: link.ErrTooLarge, Field: "body", Message: fmt.Sprintf("is over the limit of %d bytes for one link", maxBody)}}
	}
	request, err := web.Decode[api.CreateLink](item)
	return links.Draft{Request: request, Err: err}
}

func (s *server) createBatch(r *request) error {
	body, err := web.Decode[batchBody](r.body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	key, err := r.idempotencyKey()
	if err != nil {
		return err
	}
	all, err := s.Links.CreateBatch(r.ctx, r.caller, body.Links, key)
	results := make([]api.BatchResult, len(all))
	for i, created := range all {
		if created.Err == nil {
			results[i] = api.BatchResult{Status: createdStatus(created), Link: &created.Link}
			continue
		}
		web.Note(r.gin, created.Err)
		problem := web.Problem(created.Err)
		results[i] = api.BatchResult{Status: problem.Status, Error: &problem}
	}
	return reply(r, http.StatusOK, api.BatchResults{Results: results}, err)
}

func (s *server) bulkDelete(r *request) error {
	body, err := web.Decode[api.Selection](r.body, web.NoEmptyText())
	if err != nil {
		return err
	}
	result, err := s.Links.BulkDelete(r.ctx, r.caller, body)
	return r.replyBulk(result, body.DryRun, err)
}

func (s *server) bulkExtend(r *request) error {
	body, err := web.Decode[api.BulkExtend](r.body, web.NoEmptyText())
	if err != nil {
		return err
	}
	result, err := s.Links.BulkExtend(r.ctx, r.caller, body)
	return r.replyBulk(result, body.DryRun, err)
}

func (r *request) replyBulk(result links.BulkResult, dryRun bool, err error) error {
	answer := api.BulkResult{Matched: result.Matched, Changed: result.Changed, Expired: result.Expired, DryRun: dryRun, NextCursor: result.Next}
	for _, failure := range result.Failures {
		web.Note(r.gin, failure.Err)
		answer.Failures = append(answer.Failures, api.BulkFailure{Key: failure.Key, Domain: failure.Host, Error: web.Problem(failure.Err)})
	}
	return reply(r, http.StatusOK, answer, err)
}
