package links

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

func (s *Service) patched(l link.Link, patch api.PatchLink, hash link.PasswordHash, now time.Time) (link.Link, error) {
	var err error
	if patch.URL.Present {
		if l.URL, err = s.CheckDestination("url", patch.URL.Value); err != nil {
			return l, err
		}
	}
	if patch.Title.Present {
		l.Title = patch.Title.Value
		if err = link.CheckText("title", l.Title, link.MaxTitleLength); err != nil {
			return l, err
		}
	}
	if patch.Tags.Present {
		if l.Tags, err = link.ParseTags(patch.Tags.Value); err != nil {
			return l, err
		}
	}
	if patch.Metadata.Present {
		if l.Metadata, err = patchedMetadata(l.Metadata, patch.Metadata); err != nil {
			return l, err
		}
	}
	var lifetime api.Lifetime
	if patch.TTL.HasValue() {
		lifetime.TTL = &patch.TTL.Value
	}
	if patch.ExpiresAt.HasValue() {
		lifetime.ExpiresAt = &patch.ExpiresAt.Value
	}
	if patch.TTL.Null || patch.ExpiresAt.Null {
		l.ExpiresAt = time.Time{}
	}
	if l.ExpiresAt, err = expiry(lifetime, now, l.ExpiresAt); err != nil {
		return l, err
	}
	l.Controls, err = s.withControls(l, patch.Controls, hash, now)
	return l, err
}

func patchedMetadata(current link.Metadata, patch api.Optional[json.RawMessage]) (link.Metadata, error) {
	if patch.Null {
		return "", nil
	}
	// This also bounds the depth of the merge.
	checked, err := link.ParseMetadata(patch.Value)
	if err != nil || checked == "" {
		return current, err
	}
	merged, err := mergePatch(jsontext.Value(current), jsontext.Value(checked))
	if err != nil {
		return current, fmt.Errorf("merging metadata: %w", err)
	}
	return link.ParseMetadata(merged)
}

// member keeps a name as it was spelled, so that a merge leaves alone all that it doesn't change.
type member struct {
	name       string
	quotedName jsontext.Value
	value      jsontext.Value
}

// mergePatch follows RFC 7396, and keeps the order of members and the digits of numbers.
func mergePatch(target, patch jsontext.Value) (jsontext.Value, error) {
	if patch.Kind() != '{' {
		return patch, nil
	}
	merged, err := members(target)
	if err != nil {
		return nil, err
	}
	changes, err := members(patch)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		named := func(m member) bool { return m.name == change.name }
		if change.value.Kind() == 'n' {
			merged = slices.DeleteFunc(merged, named)
			continue
		}
		i := slices.IndexFunc(merged, named)
		if i < 0 {
			i, merged = len(merged), append(merged, member{name: change.name, quotedName: change.quotedName})
		}
		if merged[i].value, err = mergePatch(merged[i].value, change.value); err != nil {
			return nil, err
		}
	}
	parts := make([][]byte, len(merged))
	for i, m := range merged {
		parts[i] = slices.Concat(m.quotedName, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}")), nil
}

// members returns none for anything but an object.
func members(object jsontext.Value) ([]member, error) {
	if object.Kind() != '{' {
		return nil, nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	var all []member
	for decoder.PeekKind() == '"' {
		quotedName, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		m := member{quotedName: quotedName.Clone()}
		if err := json.Unmarshal(quotedName, &m.name); err != nil {
			return nil, err
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		m.value = value.Clone()
		all = append(all, m)
	}
	return all, nil
}
