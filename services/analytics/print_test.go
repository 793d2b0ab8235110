package analytics

import (
	"testing"

	"ginnel/pkg/adapter/sqlite"
	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/link"
)

func TestOnlyAPersonsVisitInGraceMarksALinkAsInPrint(t *testing.T) {
	db, log := must(sqlite.Open(t.Context(), sqlite.Options{Dir: t.TempDir()}))(t), openSpool(t, t.TempDir())
	defer db.Close()
	printed, crawled, live := link.NewID(), link.NewID(), link.NewID()
	check(t, log.Send(t.Context(), newSender().batch(
		click.Click{Link: printed, At: today(), Agent: firefox, InGrace: true},
		click.Click{Link: crawled, At: today(), Agent: crawler, InGrace: true},
		click.Click{Link: live, At: today(), Agent: firefox},
	)))
	start(t, newService(t, Options{Log: log, Store: db.Stats()}))()
	for id, want := range map[link.ID]bool{printed: true, crawled: false, live: false} {
		if got := must(db.Links().InPrint(t.Context(), id))(t); got != want {
			t.Errorf("link %s: in print is %v", id, got)
		}
	}
}
