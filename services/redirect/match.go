package redirect

import (
	"encoding/hex"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/valyala/fasthttp"

	"ginnel/pkg/link"
)

const (
	// maxPathBytes has room for a base path, the longest alias with every byte escaped, and punctuation.
	maxPathBytes = 2048
	// maxForms bounds the ways that one path is trimmed. Each may be tried in lower case too.
	maxForms = 5
)

// appendUnescaped decodes percent-escapes once. A broken one stays, and no key has a percent sign.
func appendUnescaped(decoded, path []byte) []byte {
	for i := 0; i < len(path); i++ {
		if path[i] == '%' && i+2 < len(path) {
			if longer, err := hex.AppendDecode(decoded, path[i+1:i+3]); err == nil {
				decoded, i = longer, i+2
				continue
			}
		}
		decoded = append(decoded, path[i])
	}
	return decoded
}

// typedKey returns what follows the site's base. It shares the path's bytes, so whatever outlives the
// request must copy it.
func typedKey(path []byte, site *link.Site) string {
	text := unsafe.String(unsafe.SliceData(path), len(path))
	if rest, ok := strings.CutPrefix(text, site.Path); ok && (rest == "" || rest[0] == '/') {
		text = rest
	}
	return strings.TrimPrefix(text, "/")
}

// search is one request's hunt for its link.
type search struct {
	service *Service
	request *fasthttp.RequestCtx
	site    *link.Site
	// now moves on whenever the search waits.
	now time.Time
	// cached is room for the process cache's latest answer.
	cached link.Target
}

// match returns the link that was meant, or nil. It stops at a failure: the key that it couldn't read may
// exist, and then a looser match would be the wrong place.
func (s *search) match(typed string) (*link.Target, error) {
	var room [maxForms]link.Key
	forms := appendForms(room[:0], typed)
	for _, key := range forms {
		if target, err := s.find(key); target != nil || err != nil {
			return target, err
		}
	}
	for _, key := range forms {
		lower := link.Key(strings.ToLower(string(key)))
		if lower == key || !lower.Possible() {
			continue
		}
		if target, err := s.find(lower); err != nil || (target != nil && target.Kind == link.KindAlias) {
			return target, err
		}
	}
	return nil, nil
}

// appendForms lists the possible keys among a text and what remains as its trailing punctuation is dropped,
// longest first. Of more than maxForms, it skips those just before the last.
func appendForms(forms []link.Key, text string) []link.Key {
	for {
		if key := link.Key(text); key.Possible() {
			forms = append(forms[:min(len(forms), maxForms-1)], key)
		}
		last, size := utf8.DecodeLastRuneInString(text)
		if !isTrailer(last) {
			return forms
		}
		text = text[:len(text)-size]
	}
}

// isTrailer reports whether the text around a link may have left the character on its end.
func isTrailer(r rune) bool {
	if r < utf8.RuneSelf {
		return strings.ContainsRune(`/.,;:!?'")]}>`, r)
	}
	return r == '…' || r == '＞' || unicode.In(r, unicode.Terminal_Punctuation, unicode.Quotation_Mark, unicode.Pe)
}
