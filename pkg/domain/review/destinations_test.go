package review_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/review"
)

func TestTheHashOfDestinationsIsTheOneInStoredReports(t *testing.T) {
	for _, l := range []link.Link{{}, {URL: "https://a.test/"}, {URL: "https://a.test/", Controls: link.Controls{ExpiredURL: `https://b.test/"`}}} {
		l.ID = link.NewID()
		want := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q", l.ID, l.URL, l.Controls.ExpiredURL)))
		if got := review.Destinations(l); got != want {
			t.Errorf("the hash of %+v is %s, want %s", l, got, want)
		}
	}
}
