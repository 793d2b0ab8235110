package sqlite

import (
	"path/filepath"
	"testing"

	"ginnel/pkg/domain/link"
)

func TestLookupsThatShareAStatementEachGetTheirOwnAnswer(t *testing.T) {
	dir := t.TempDir()
	db, links := open(t, Options{Dir: dir}), newLinks(5)
	for i, ref := range []link.Ref{{Key: "sale"}, {Key: "Sale"}, {Key: "sale", Domain: "other.example"}, {Key: "é/日本語"}, {Key: "007"}} {
		links[i].Ref = ref
	}
	links = append(insertAll(t, db, links), links[0])
	missing := []link.Ref{{Key: "7"}, {Key: `sale":"","Sale`}, {Key: "sale\x00"}, {Key: "\xff"}, {Key: "007", Domain: "other.example"}}
	lookUp := func() (batch []*lookup) {
		for _, l := range links {
			batch = append(batch, &lookup{Question: l.Ref})
		}
		for _, ref := range missing {
			batch = append(batch, &lookup{Question: ref})
		}
		db.lookUp(batch)
		for _, call := range batch[len(links):] {
			wantKind(t, call.Err, link.ErrNotFound)
		}
		return batch[:len(links)]
	}
	for i, call := range lookUp() {
		must(t, call.Err)
		wantEqual(t, call.Answer, links[i])
	}

	execOn(t, filepath.Join(dir, databaseName), `UPDATE links SET tags = 'damaged' WHERE key = 'Sale'`)
	for i, call := range lookUp() {
		if call.Question.Key == "Sale" {
			wantKind(t, call.Err, link.ErrUnavailable)
			continue
		}
		must(t, call.Err)
		wantEqual(t, call.Answer, links[i])
	}
}
