package redirect

import (
	"testing"

	"ginnel/pkg/domain/link"
)

func TestALinkWithAnUnknownControlIsNotServed(t *testing.T) {
	f := newFixture(t, nil)
	controls, err := link.DecodeControls(`{"forward_query":true,"only_on_mondays":true}`)
	if err != nil {
		t.Fatal(err)
	}
	f.add("newer", controlled(controls))
	f.edit("newer", moved)
	f.add("deleted", controlled(controls))
	f.edit("deleted", func(l *link.Link) { l.DeletedAt = f.clock.Now() })

	for _, path := range []string{"/newer", "/newer+", "/NEWER."} {
		f.expect(path, "503")
	}
	f.expect("/deleted", "410")
	stored, err := f.store.Get(t.Context(), link.Ref{Key: "newer"}, link.AtHome)
	if got := stored.Controls.Encode(); err != nil || got != `{"forward_query":true,"only_on_mondays":true}` {
		t.Errorf("after an edit, the controls are %s, %v", got, err)
	}
}
