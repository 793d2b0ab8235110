package rest

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/web"
)

// batchBody reads an api.Batch loosely at first, and then each item strictly, so that a repeated name or a bad
// byte spoils only its own item.
func batchBody(r *request) ([]links.Draft, error) {
	batch, err := web.Decode[struct {
		Links drafts `json:"links"`
	}](r.body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return batch.Links, err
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
