package shortener

import (
	"testing"
	"time"

	"ginnel/pkg/domain/review"
)

func TestAReportWithNoHashIsComparedWithTheLinksHistory(t *testing.T) {
	admin := start(t)
	admin.create(`{"url":"example.com/1","alias":"a"}`)
	admin.call("PATCH /links/a", `{"url":"example.com/2"}`).is(200)
	admin.with("").call("POST /reports", `{"url":"a"}`).is(204)
	report, err := admin.options.Review.Get(t.Context(), admin.reports("").Reports[0].ID)
	if report.Destinations = ""; err != nil || admin.options.Review.Put(t.Context(), report) != nil {
		t.Fatal("the report can't be rewritten", err)
	}
	admin.clock.Advance(time.Second)
	admin.call("PATCH /links/a", `{"title":"New"}`).is(200)
	equal(t, "whether it has changed", admin.reports("").Reports[0].DestinationChanged, false)
	admin.call("PATCH /links/a", `{"url":"example.com/3"}`).is(200)
	equal(t, "whether it has changed", admin.reports("").Reports[0].DestinationChanged, true)

	resolve := "POST /reports/" + report.ID.String() + "/resolve"
	admin.call(resolve, `{"status":"dismissed"}`).is(200)
	admin.clock.Advance(time.Hour)
	admin.call(resolve, `{"status":"taken_down"}`).fails(409, "already dismissed")
	admin.call(resolve, `{"status":"dismissed"}`).is(200)
	equal(t, "the verdict", admin.reports("?status=all").Reports[0].Status, review.Dismissed)
}
